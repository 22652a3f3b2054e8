// SPDX-License-Identifier: GPL-2.0-or-later
/* TCP connects, from the first SYN to the outcome. */
#include <inttypes.h>

#include "replay/keyed_spans.h"

struct attempt {
	struct keyed_span keyed;
	u64 port, error;
	struct text *from, *to;
	bool ended;
};

static const struct attempt *attempt_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct attempt, keyed.span);
}

static struct value get_name(const struct span *span)
{
	const struct attempt *attempt = attempt_of(span);
	const char *host = attempt->to ? attempt->to->bytes : "";
	AUTO_FREE char *name =
		xasprintf(strchr(host, ':') ? "[%s]:%" PRIu64 : "%s:%" PRIu64, host, attempt->port);

	return span_text(span, name, strlen(name));
}

static struct value get_saddr(const struct span *span)
{
	return value_text(attempt_of(span)->from);
}

static struct value get_daddr(const struct span *span)
{
	return value_text(attempt_of(span)->to);
}

static struct value get_dport(const struct span *span)
{
	return value_of(FORM_INT, attempt_of(span)->port);
}

static struct value get_errno(const struct span *span)
{
	return value_if(attempt_of(span)->ended, FORM_ERRNO, attempt_of(span)->error);
}

static const struct span_class tcp_class = {
	.kind = KIND_OF(tcp),
	.get = { [FIELD_name] = get_name,
		 [FIELD_saddr] = get_saddr,
		 [FIELD_daddr] = get_daddr,
		 [FIELD_dport] = get_dport,
		 [FIELD_errno] = get_errno },
};

static void attempt_release(struct keyed_span *span)
{
	name_drop(attempt_of(&span->span)->from);
	name_drop(attempt_of(&span->span)->to);
}

static void on_connect(void *self, struct task *task, const struct event *event)
{
	const struct event_tcp_connect *start = EVENT_AS(tcp_connect, event);
	struct attempt *attempt = keyed_span_begin(self, &tcp_class, sizeof(*attempt), task, event,
						   start->connection);

	if (!attempt)
		return;
	attempt->port = start->dport;
	attempt->from = name_hold(start->saddr);
	attempt->to = name_hold(start->daddr);
	attempt->keyed.span.stack = name_hold(start->stack);
	/* Released ids were made without the key. */
	attempt->keyed.span.id = span_id(stage_replay(self), KIND_tcp, event, 0);
}

static void on_outcome(void *self, struct task *task UNUSED, const struct event *event)
{
	struct keyed_spans *attempts = self;
	const struct event_tcp_outcome *outcome = EVENT_AS(tcp_outcome, event);
	struct attempt *attempt = map_get(&attempts->open, outcome->connection);

	if (!attempt)
		return;
	attempt->ended = true;
	attempt->error = outcome->error;
	keyed_span_end(attempts, &attempt->keyed, event->time_ns);
}

const struct replay_module tcp_module = {
	.kinds = { MAKES(tcp) },
	.resumes = true,
	.state_bytes = sizeof(struct keyed_spans),
	.on = { [EVENT_tcp_connect] = on_connect, [EVENT_tcp_outcome] = on_outcome },
	.cut = keyed_spans_cut,
	.peek = keyed_spans_peek,
	.release_keyed = attempt_release,
};
