// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Time in which a thread had a CPU, but that CPU's timer took no samples. A hypervisor ran
 * something else meanwhile, or interrupts were off. The overdue sample comes at the end of such a
 * gap.
 */
#include "analyze/aggregate/diagnosis/diagnosis.h"

#define GAP_FROM_PERIODS 3

static void path_search(void *context, const struct path *path)
{
	const struct timeline *timeline = path->hops->timeline;
	u64 *total_ns = context, last_ns = path->range.from_ns;

	if (path->hops->key.type != LINK_RUNNING || !timeline)
		return;

	const struct activities samples = samples_within(timeline, path->range);

	vec_each(&samples, sample) {
		const u64 gap_ns = sample->start_ns - TAKE_LEAVING(last_ns, sample->start_ns);

		if (gap_ns >= GAP_FROM_PERIODS * timeline->sample_period_ns)
			*total_ns += gap_ns;
	}
}

u64 standstill_ns(const struct span *span)
{
	u64 total_ns = 0;

	/* The history has no samples from a burst. */
	if (!span->in_burst)
		thread_walk(span->capture, span->task, span_range(span), path_search, &total_ns);
	return total_ns;
}
