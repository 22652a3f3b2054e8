// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recorder.h"

static bool kwork_prepare(void *self UNUSED, struct recorder *recorder, struct error *err UNUSED)
{
	if (scope_is_narrowed(&recorder->scope))
		recorder_cover(recorder, SOURCE_kwork,
			       "it sees only the interrupts and work items that ran in the scope's "
			       "own threads.");
	return true;
}

static bool kwork_configure(void *self UNUSED, struct recorder *recorder, struct error *err)
{
	return loader_enable_group(&recorder->loader, "interrupts", err);
}

static char *kwork_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k irq,softirq,work", capture);
}

static const struct source kwork_source = {
	.id = SOURCE_kwork,
	.prepare = kwork_prepare,
	.configure = kwork_configure,
	.suggest = kwork_suggest,
};
REGISTER(source, kwork_source);
