// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `sched`: wake-ups. Switches are in tasks.bpf.c, which needs them too. */
#include "bpf/sched.h"
#include "bpf/context.h"

static __always_inline int wakeup_note(struct task_struct *task)
{
	struct task_state *state = task_of(task);
	struct ring *ring = ring_here();
	u32 cpu = task->thread_info.cpu;
	struct record record;

	if (!state || !ring)
		return 0;
	if (FILTER_ON && __sync_val_compare_and_swap(&state->wake_phase, PHASE_AWAKE,
						     PHASE_WOKEN) != PHASE_BLOCKED)
		return 0;
	bool wanted = sched_wanted(state, THREAD_RUNNABLE, cpu);

	if (FILTER_ON)
		sched_phase_enter(state, PHASE_AWAKE);
	if (!wanted && !state->sched_open)
		return 0;
	enum context context = context_here(ring);
	struct task_state *waker = task_current();
	/* A task that was merely interrupted has nothing to do with a scoped capture. */
	u32 waker_key = waker && (context == CONTEXT_TASK || waker->visible) ? task_key(waker) : 0;
	u32 key = task_key(state);
	struct event_wakeup *event = RECORD_OPEN_IN(ring, &record, sched, wakeup, key, 0);
	u64 time_ns = 0;

	state->sched_open = true;
	if (event) {
		time_ns = event->head.time_ns;
		event->waker = waker_key;
		event->context = context;
		event->target_cpu = cpu;
		record_close(&record);
	}
	if (!wanted && (FILTER_ON || !BPF_CORE_READ_BITFIELD(task, on_cpu)))
		sched_leave(state, time_ns);
	return 0;
}

/* Unlike sched_wakeup, this always runs where the waker does. */
SEC("tp_btf/sched_waking")
int krec_sched_waking(u64 *ctx)
{
	return wakeup_note((struct task_struct *)ctx[0]);
}

SEC("tp_btf/sched_wakeup_new")
int krec_sched_new(u64 *ctx)
{
	return wakeup_note((struct task_struct *)ctx[0]);
}
