// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/recording.h"

static bool locks_prepare(void *self UNUSED, struct recording *recording, struct error *err)
{
	if (!loader_has_tracepoint(&recording->loader, "contention_begin"))
		return fail(err, ERR_UNSUPPORTED,
			    "this kernel lacks the tracepoint contention_begin");
	recording_cover(recording, SOURCE_locks, "it cannot see waits that have not ended.");
	return true;
}

static char *locks_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k lock", capture);
}

const struct source locks_source = {
	.id = SOURCE_locks,
	.prepare = locks_prepare,
	.suggest = locks_suggest,
};
