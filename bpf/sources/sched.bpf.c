// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `sched`: wake-ups and stops. Switches are in tasks.bpf.c, which needs them too. */
#include "bpf/lib/sched.h"
#include "bpf/lib/context.h"

/* A second stack would double the cost of threads that hand over to each other all the time. */
#define WAKER_STACK_FROM_NS 50000
#define WAKER_COPY_FROM_NS 1000000

static __always_inline u64 waker_stack_add(struct record *record, void *ctx,
					   const struct task_state *woken, struct task_state *waker,
					   enum context context)
{
	u64 now_ns = record->event->time_ns;

	if (woken->blocked_ns > now_ns - WAKER_STACK_FROM_NS)
		return 0;
	if (context == CONTEXT_SOFTIRQ)
		return record_add_kernel_stack_as(record, ctx, WIRE_STACK_IN_INTERRUPT,
						  WALK_SOFTIRQ_WAKER);
	if (context != CONTEXT_TASK)
		return record_add_kernel_stack(record, ctx, WIRE_STACK_IN_INTERRUPT);
	if (!waker || !waker->visible)
		return 0;
	return record_add_waker_stack_as(record, ctx, waker,
					 woken->blocked_ns <= now_ns - WAKER_COPY_FROM_NS, true,
					 WALK_WAKER);
}

static __always_inline bool has_signal(const struct task_struct *task)
{
	return (task->pending.signal.sig[0] | task->signal->shared_pending.signal.sig[0]) &
	       ~task->blocked.sig[0];
}

static __always_inline int wakeup_note(u64 *ctx, bool is_new)
{
	struct task_struct *task = (void *)ctx[0];
	struct task_state *state = task_of(task);
	struct ring *ring = ring_here();
	u32 cpu = task->thread_info.cpu;
	struct record record;

	if (!state || !ring)
		return 0;
	if (is_new)
		sched_runtime_note(task, state);
	state->woken = wakeup_serial(task, state);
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
	bool transfers = waker && context == CONTEXT_SOFTIRQ && !(waker->flags & TASK_KERNEL) &&
			 thread_transfers(user_registers(bpf_get_current_task_btf()));
	/* A task that was merely interrupted has nothing to do with a scoped capture. */
	u32 waker_key = waker && (context == CONTEXT_TASK || transfers || waker->visible)
				? task_key(waker)
				: 0;
	u32 key = task_key(state);
	struct event_wakeup *event = RECORD_OPEN_IN(ring, &record, sched, wakeup, key,
						    is_new ? 0 : STACK_COPY_ROOM_BYTES);
	u64 time_ns = 0;

	state->sched_open = true;
	if (event) {
		time_ns = event->head.time_ns;
		/* Again, now that the time is taken: the thread may be leaving its CPU. */
		event->serial = state->woken = wakeup_serial(task, state);
		event->waker = waker_key;
		event->context = context;
		event->target_cpu = cpu;
		event->flags = transfers ? WAKEUP_TRANSFERS : 0;
		if (state->blocked_ns <= time_ns - WAKER_COPY_FROM_NS && has_signal(task))
			event->flags |= WAKEUP_SIGNALLED;
		if (!state->queued_ns && (state->slept || !state->running))
			sched_enqueue(state, time_ns);
		if (!is_new)
			event->stack = waker_stack_add(&record, ctx, state, waker, context);
		record_close(&record);
	}
	if (!wanted && (FILTER_ON || !BPF_CORE_READ_BITFIELD(task, on_cpu)))
		sched_leave(state, time_ns, 0);
	return 0;
}

/* Unlike sched_wakeup, this always runs where the waker does. */
SEC("tp_btf/sched_waking")
int krec_sched_waking(u64 *ctx)
{
	return wakeup_note(ctx, false);
}

SEC("tp_btf/sched_wakeup_new")
int krec_sched_new(u64 *ctx)
{
	return wakeup_note(ctx, true);
}

#define SIGNAL_STOP_FIRST 19 /* SIGSTOP, SIGTSTP, SIGTTIN and SIGTTOU */
#define SIGNAL_STOP_LAST 22

SEC("?tp_btf/signal_generate")
int krec_sched_signal(u64 *ctx)
{
	int number = (int)ctx[0];
	struct record record;

	if (number < SIGNAL_STOP_FIRST || number > SIGNAL_STOP_LAST)
		return 0;

	struct task_state *state = task_of((struct task_struct *)ctx[2]), *sender = task_current();
	struct ring *ring = ring_here();

	if (!state || !state->visible || !ring)
		return 0;

	u32 key = task_key(state);
	struct event_stop_signal *event =
		RECORD_OPEN_IN(ring, &record, sched, stop_signal, key, COMM_BYTES);

	if (!event)
		return 0;
	event->number = number;
	if (sender && context_here(ring) == CONTEXT_TASK) {
		bpf_get_current_comm(record_end(&record), COMM_BYTES);
		event->sender = record_added(&record, WIRE_STRING, COMM_BYTES);
		event->sender_pid = sender->pid;
	}
	record_close(&record);
	return 0;
}
