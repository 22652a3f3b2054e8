// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/preemption.h"
#include "record/sources/recording.h"

#define SCOPED_NOTE \
	"it sees only the interrupts and work items that ran in the scope's own threads."
#define REALTIME_NOTE \
	"on PREEMPT_RT, most of a device's handler runs in a thread irq/N-NAME and shows as oncpu, and a softirq's time includes any for which it was preempted."

static bool kwork_prepare(void *self UNUSED, struct recording *recording, struct error *err UNUSED)
{
	bool scoped = scope_is_narrowed(&recording->scope), realtime = kernel_is_realtime();

	if (scoped || realtime)
		recording_cover(recording, SOURCE_kwork, "%s%s%s", scoped ? SCOPED_NOTE : "",
				scoped && realtime ? " And " : "", realtime ? REALTIME_NOTE : "");
	return true;
}

static bool kwork_configure(void *self UNUSED, struct recording *recording, struct error *err)
{
	return loader_enable_group(&recording->loader, "interrupts", err);
}

static char *kwork_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k irq,softirq,work", capture);
}

const struct source kwork_source = {
	.id = SOURCE_kwork,
	.prepare = kwork_prepare,
	.configure = kwork_configure,
	.suggest = kwork_suggest,
};
