// SPDX-License-Identifier: GPL-2.0-or-later
/* Accounts for the time that the recorder's own threads take from a measured call on a busy CPU. */
#pragma once

#include "bpf/lib/task.h"

/* @leaving, which may be NULL, is giving up this CPU. */
static __always_inline void preemption_begin(struct task_state *leaving, bool runnable)
{
	struct ring *ring = ring_here();

	if (!ring)
		return;
	ring->calls.paused = PAUSED_BY_SWITCH;
	if (ring->calls.recorder_since_ns) {
		ring->calls.recorder_ns += bpf_ktime_get_ns() - ring->calls.recorder_since_ns;
		ring->calls.recorder_since_ns = 0;
	}
	if (leaving && leaving->calls.count && runnable) {
		leaving->calls.preempted_on = bpf_get_smp_processor_id() + 1;
		leaving->calls.recorder_ns = ring->calls.recorder_ns;
	}
}

/* @coming, which may be NULL, takes this CPU. Returns how much of its wait the recorder had it. */
static __always_inline u64 preemption_end(struct task_state *coming)
{
	struct ring *ring = ring_here();

	if (!ring)
		return 0;
	if (!FILTER_ON && coming && coming->visible)
		task_key(coming);
	ring->calls.paused = PAUSED_NOT;
	if (!coming)
		return 0;
	u32 preempted_on = coming->calls.preempted_on;

	if (coming->membership & MEMBER_RECORDER)
		ring->calls.recorder_since_ns = bpf_ktime_get_ns();
	if (!preempted_on)
		return 0;
	coming->calls.preempted_on = 0;
	return preempted_on == bpf_get_smp_processor_id() + 1
		       ? ring->calls.recorder_ns - coming->calls.recorder_ns
		       : 0;
}
