// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder runs before a capture, to test what it assumes. See record/ring/checks.c. */
#include "bpf/lib/context.h"

static __always_inline struct checks *checks_find(void)
{
	struct ring *first = bpf_map_lookup_elem(&rings, &(u32){ 0 });

	return first ? &first->checks : NULL;
}

static __always_inline int count_note(enum checked_place place)
{
	struct checks *checks = checks_find();
	struct ring *ring = ring_here();

	if (checks && ring)
		checks->preempt_counts[place] = preempt_count(ring) | CHECK_RAN;
	return 0;
}

SEC("raw_tp")
int krec_checks_clock(void)
{
	struct checks *checks = checks_find();

	if (checks)
		checks->now_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp")
int krec_checks_task(void)
{
	return count_note(CHECKED_TASK);
}

SEC("perf_event")
int krec_checks_interrupt(void)
{
	return count_note(CHECKED_INTERRUPT);
}

SEC("?tp_btf/sys_enter")
int krec_checks_tracepoint(void)
{
	return count_note(CHECKED_TRACEPOINT);
}
