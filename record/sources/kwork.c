// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/recorder.h"
#include "record/load/preemption.h"

#define SCOPED_NOTE \
	"it sees only the interrupts and work items that ran in the scope's own threads."
#define REALTIME_NOTE \
	"on PREEMPT_RT, most of a device's handler runs in a thread irq/N-NAME and shows as oncpu, and a softirq's time includes any for which it was preempted."

static bool kwork_prepare(void *self UNUSED, struct recorder *recorder, struct error *err UNUSED)
{
	bool scoped = scope_is_narrowed(&recorder->scope), realtime = kernel_is_realtime();

	if (scoped || realtime)
		recorder_cover(recorder, SOURCE_kwork, "%s%s%s", scoped ? SCOPED_NOTE : "",
			       scoped && realtime ? " And " : "", realtime ? REALTIME_NOTE : "");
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
