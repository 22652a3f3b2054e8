// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `cpu`. */
#include "bpf/lib/stack.h"

const volatile u64 cpu_period_ns;

/* The kernel lifts a throttle at its next tick. In a longer gap, the CPU itself was not running. */
#define THROTTLE_MAX_NS 10000000

/* How many samples were due on this CPU since the last one, and never came. */
static __always_inline u64 samples_missed(struct ring *ring)
{
	u64 now_ns = bpf_ktime_get_ns(), gap_ns = now_ns - ring->cpu.sampled_ns;

	if (gap_ns > cpu_period_ns + THROTTLE_MAX_NS || cpu_period_ns > THROTTLE_MAX_NS) {
		ring->cpu.sampled_ns = now_ns;
		return 0;
	}
	/* Whole periods only, so that a late sample and the early one after it cancel out. */
	u64 periods = gap_ns / cpu_period_ns;

	ring->cpu.sampled_ns = periods ? now_ns - gap_ns % cpu_period_ns : now_ns;
	return periods ? periods - 1 : 0;
}

SEC("perf_event")
int krec_cpu_sample(void *ctx)
{
	struct task_state *state = task_current();
	struct ring *ring = ring_here();
	u64 missed = ring ? samples_missed(ring) : 0;
	struct record record;

	if (!task_keeps(state, KIND_cpu) || state->flags & TASK_IDLE)
		return 0;
	if (missed)
		ring_count_losses(ring, SOURCE_cpu, LOSS_THROTTLED, missed);
	u32 key = task_key(state);
	struct event_sample *event = RECORD_OPEN(&record, cpu, sample, key, STACK_COPY_ROOM_BYTES);

	if (!event)
		return 0;
	event->period_ns = cpu_period_ns;
	event->stack = record_add_sample_stack(&record, ctx, state);
	record_close(&record);
	return 0;
}
