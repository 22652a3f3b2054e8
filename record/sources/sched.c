// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/recording.h"

/* Their programs say which kernel lock a thread sleeps on. */
static bool sched_configure(void *self UNUSED, struct recording *recording, struct error *err)
{
	return loader_enable_group(&recording->loader, "locks", err);
}

static char *sched_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("findings %s", capture);
}

const struct source sched_source = {
	.id = SOURCE_sched,
	.by_default = true,
	.configure = sched_configure,
	.suggest = sched_suggest,
};
