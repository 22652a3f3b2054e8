// SPDX-License-Identifier: GPL-2.0-or-later

#include "record/sources/addresses.h"
#include "record/sources/recording.h"

static bool tcp_prepare(void *self UNUSED, struct recording *recording, struct error *err UNUSED)
{
	recording_cover(recording, SOURCE_tcp,
			"it cannot see a connect that fails before it has a route, or that began "
			"before the capture.");
	return true;
}

static bool connect_observe(void *context UNUSED, struct pipeline *pipeline, struct event *event)
{
	struct event_tcp_connect *attempt = (struct event_tcp_connect *)event;

	address_spell(pipeline_names(pipeline), &attempt->saddr);
	address_spell(pipeline_names(pipeline), &attempt->daddr);
	return true;
}

static bool tcp_attach(void *self UNUSED, struct recording *recording, struct error *err UNUSED)
{
	recording_observe(recording, (struct observer){ EVENT_tcp_connect, connect_observe, NULL });
	return true;
}

static char *tcp_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("list %s -k tcp", capture);
}

const struct source tcp_source = {
	.id = SOURCE_tcp,
	.prepare = tcp_prepare,
	.attach = tcp_attach,
	.suggest = tcp_suggest,
};
