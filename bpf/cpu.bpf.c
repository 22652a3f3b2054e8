// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `cpu`. */
#include "bpf/stack.h"

const volatile u64 cpu_period_ns;

SEC("perf_event")
int krec_cpu_sample(void *ctx)
{
	struct task_state *state = task_current();
	struct record record;

	if (!task_keeps(state, KIND_cpu) || state->flags & TASK_IDLE)
		return 0;
	u32 key = task_key(state);
	struct event_sample *event = RECORD_OPEN(&record, cpu, sample, key, STACK_COPY_ROOM_BYTES);

	if (!event)
		return 0;
	event->period_ns = cpu_period_ns;
	event->stack = record_add_sample_stack(&record, ctx, state);
	record_close(&record);
	return 0;
}
