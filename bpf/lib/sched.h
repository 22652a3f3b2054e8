// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread's changes of state, for the source `sched` and for threads inside measured calls. */
#pragma once

#include "bpf/lib/awaited_lock.h"
#include "bpf/lib/quota.h"
#include "bpf/lib/rivals.h"
#include "bpf/lib/stack.h"

static __always_inline enum thread_state thread_state_of(u32 state)
{
	if (!state || state & (TASK_WAKING | TASK_NEW))
		return THREAD_RUNNABLE;
	if (state & TASK_STOPPED)
		return THREAD_STOPPED;
	if (state & TASK_TRACED)
		return THREAD_TRACED;
	if (state & TASK_PARKED)
		return THREAD_PARKED;
	if (state & TASK_INTERRUPTIBLE)
		return THREAD_SLEEPING;
	return state & TASK_NOLOAD ? THREAD_IDLE : THREAD_DISK;
}

GLOBAL_FUNCTION int sched_filter_keeps(const struct filter_task *task, int next, int cpu)
{
	if (!FILTER_ON)
		return true;
	struct filter_span *span = filter_span_open(task, cpu);

	if (!span)
		return false;
	if (next <= THREAD_RUNNABLE)
		return filter_span_close(span, next == THREAD_RUNNING ? KIND_oncpu : KIND_runq);
	filter_set_state(span, next - THREAD_SLEEPING);
	return filter_span_close(span, KIND_offcpu);
}

/* Whether the thread's next span, in which it is @next and which starts on @cpu, is recorded. */
static __always_inline bool sched_wanted(const struct task_state *state, enum thread_state next,
					 u32 cpu)
{
	if (state->flags & TASK_IDLE)
		return false;
	if (SOURCE_ON(sched) && !(state->visible && cpu_in_scope(cpu)))
		return false;
	if (SOURCE_ON(sched) && (!FILTER_ON || sched_filter_keeps(&state->filtered, next, cpu)))
		return true;
	if (SOURCE_ON(sched) && !filter_plan.explains_calls)
		return false;
	struct ring *ring = SOURCE_ON(calls) ? ring_here() : NULL;

	return ring && call_stack_is_recorded(&state->calls, &ring->calls);
}

/*
 * The analyzer ignores a wake-up of a thread that is not blocked, and makes a runq span of a sleep
 * whose wake-up came before it. A filter can hide from it what the thread is doing, so under one
 * the programs draw those conclusions themselves, from this phase.
 */
enum wake_phase {
	PHASE_BLOCKED, /* or not known */
	PHASE_AWAKE,
	PHASE_WOKEN, /* awake, and a wake-up has been traced since its last switch */
};

/* Returns the phase that this ends. */
static __always_inline enum wake_phase sched_phase_enter(struct task_state *state,
							 enum wake_phase phase)
{
	state->sched_judged = state->visible && SOURCE_ON(sched);
	return __sync_lock_test_and_set(&state->wake_phase, phase);
}

struct task_struct___waking {
	struct raw_spinlock {
		u32 word;
	} pi_lock;
} CORE;

/*
 * Notes that the thread leaves its CPU as @next, once the time of any event has been taken. Returns
 * whether its sleep has already had its wake-up: such a waker still holds pi_lock, or else has
 * changed the thread's state.
 */
static __always_inline bool sched_left_woken(struct task_struct *task, struct task_state *state,
					     enum thread_state next)
{
	bool blocks = next != THREAD_RUNNABLE;
	u32 held = 0;

	if (!FILTER_ON ||
	    sched_phase_enter(state, blocks ? PHASE_BLOCKED : PHASE_AWAKE) != PHASE_WOKEN ||
	    !blocks)
		return false;
	bpf_core_read(&held, sizeof(held), &((struct task_struct___waking *)task)->pi_lock);
	if (!held && thread_state_of(BPF_CORE_READ(task, __state)) != THREAD_RUNNABLE)
		return false;
	state->wake_phase = PHASE_AWAKE;
	return true;
}

/* The kernel counts a switch before its tracepoint. */
static __always_inline u8 switch_serial(const struct task_struct *task)
{
	return SERIAL_OF(task->nvcsw + task->nivcsw);
}

static __always_inline u8 wakeup_serial(const struct task_struct *task,
					const struct task_state *state)
{
	return SERIAL_OF(switch_serial(task) + state->running * (SERIAL_MODULUS / 2));
}

/* Ends the thread's record, at @time_ns or now. Only a switch has a @serial. */
static __always_inline void sched_leave(struct task_state *state, u64 time_ns, u8 serial)
{
	struct record record;
	struct event_switch_out *event = RECORD_OPEN(&record, sched, switch_out, state->key, 0);

	state->sched_open = state->slept = false;
	if (!event)
		return;
	if (time_ns)
		event->head.time_ns = time_ns;
	event->state = THREAD_UNSEEN;
	event->serial = serial;
	record_close(&record);
}

static __always_inline void sched_enqueue(struct task_state *state, u64 time_ns)
{
	state->queued_ns = time_ns;
	if (SOURCE_ON(sched))
		quota_watch(state);
}

/* The thread is on no CPU, so any CPU time that it gains before its next switch was unseen. */
static __always_inline void sched_runtime_note(const struct task_struct *task,
					       struct task_state *state)
{
	state->off_runtime_ns = task->se.sum_exec_runtime + 1;
}

static __always_inline void sched_switch_out(void *ctx, struct task_struct *task,
					     struct task_state *state, bool preempted,
					     struct task_struct *coming)
{
	/* The tracepoint's own state is stale where a pending signal kept the thread runnable. */
	enum thread_state next = preempted ? THREAD_RUNNABLE : thread_state_of(task->__state);
	u32 cpu = bpf_get_smp_processor_id();
	bool wanted = sched_wanted(state, next, cpu);
	struct record record;

	state->running = false;
	sched_runtime_note(task, state);
	if (!wanted) {
		if (state->sched_open)
			sched_leave(state, 0, switch_serial(task));
		if (!sched_left_woken(task, state, next) ||
		    !sched_wanted(state, THREAD_RUNNABLE, cpu))
			return;
		next = THREAD_RUNNABLE;
	}
	u32 key = task_key(state);
	struct event_switch_out *event = RECORD_OPEN(&record, sched, switch_out, key,
						     LOCK_ROOM_BYTES + STACK_COPY_ROOM_BYTES);

	state->sched_open = true;
	if (wanted && sched_left_woken(task, state, next)) {
		state->sched_open = sched_wanted(state, THREAD_RUNNABLE, cpu);
		next = state->sched_open ? THREAD_RUNNABLE : THREAD_UNSEEN;
	}
	if (!event)
		return;
	event->state = next;
	event->serial = switch_serial(task);
	state->slept = next != THREAD_RUNNABLE && next != THREAD_UNSEEN;
	event->iowait = BPF_CORE_READ_BITFIELD(task, in_iowait);
	state->blocked_ns = event->head.time_ns;
	if (next == THREAD_RUNNABLE)
		sched_enqueue(state, event->head.time_ns);
	if (next == THREAD_SLEEPING || next == THREAD_DISK)
		event->lock =
			record_add_awaited_lock(&record, task, state, next, &event->lock_type);
	if (event->lock_type == LOCK_USER_MUTEX)
		event->holder = mutex_holder(user_registers(task));
	if (!FILTER_ON || next != THREAD_UNSEEN)
		event->stack = record_add_wait_stack(
			&record, ctx, state, event->state != THREAD_RUNNABLE, address_of(coming));
	record_close(&record);
}

static __always_inline void sched_switch_in(struct task_state *state, u8 serial, u64 recorder_ns,
					    u64 ran_ns)
{
	bool wanted = sched_wanted(state, THREAD_RUNNING, bpf_get_smp_processor_id());
	struct record record;
	u8 woken = state->woken;
	/* A wake-up that comes before the thread has left its CPU leaves it queued from then on. */
	u64 queued_ns = state->queued_ns
				?: woken && state->blocked_ns != ~0ULL ? state->blocked_ns
								       : 0;

	/* Either its wake-up is missing, or the end of its last run. */
	if (SOURCE_ON(sched) && ((state->slept && !woken) || (state->running && state->sched_open)))
		count_unmatched(SOURCE_sched, 1);
	state->running = true;
	state->slept = false;
	state->woken = 0;
	state->queued_ns = state->off_runtime_ns = 0;
	/* A wait whose wake-up the kernel withheld must end as partial, not as a refused runq span.
	 */
	if (FILTER_ON && sched_phase_enter(state, PHASE_AWAKE) == PHASE_BLOCKED &&
	    state->sched_open && !sched_wanted(state, THREAD_RUNNABLE, bpf_get_smp_processor_id()))
		sched_leave(state, 0, 0);
	if (!wanted && !state->sched_open)
		return;
	u64 waited_ns =
		queued_ns && !ran_ns && SOURCE_ON(sched) ? bpf_ktime_get_ns() - queued_ns : 0;
	u32 key = task_key(state), rival = 0;

	if (waited_ns >= RIVAL_FROM_NS) {
		rival = rival_find(waited_ns);
		if (!state->quota.unlimited_until)
			quota_tell(state);
	}

	struct event_switch_in *event = RECORD_OPEN(&record, sched, switch_in, key, 0);
	u64 time_ns = 0;

	state->sched_open = true;
	if (event) {
		time_ns = event->head.time_ns;
		event->recorder_ns = recorder_ns;
		event->ran_ns = ran_ns;
		event->serial = serial;
		event->woken = woken;
		event->rival = rival;
		state->blocked_ns = ~0ULL;
		record_close(&record);
	}
	if (!wanted)
		sched_leave(state, time_ns, 0);
}

/*
 * The thread leaves its CPU. If the kernel withheld the switch that gave it that CPU, the whole run
 * would pass for a wait, so the scheduler's own account of CPU time says when it began.
 */
static __always_inline void sched_catch_up(const struct task_struct *task, struct task_state *state)
{
	if (LIKELY(!state->off_runtime_ns) || state->running ||
	    !(state->sched_open || (SOURCE_ON(sched) && state->visible)))
		return;
	if (SOURCE_ON(sched) && state->sched_open)
		count_unmatched(SOURCE_sched, 1);
	sched_switch_in(state, SERIAL_OF(switch_serial(task) - 1), 0,
			(task->se.sum_exec_runtime + 1 - state->off_runtime_ns) ?: 1);
}

static __always_inline enum thread_state sched_state_now(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD(task, on_cpu) ? THREAD_RUNNING
						    : thread_state_of(task->__state);
}

/* Says what a thread is doing when it comes into view, other than by a switch. */
static __always_inline void sched_found(struct task_struct *task, struct task_state *state)
{
	u32 cpu = task->thread_info.cpu;
	struct record record;

	/* A span that the filter refused stays refused, whatever the thread becomes. */
	if (FILTER_ON && state->sched_judged)
		return;
	state->sched_judged = SOURCE_ON(sched);
	if (state->sched_open || !sched_wanted(state, sched_state_now(task), cpu))
		return;
	u32 key = task_key(state);
	struct event_thread_found *event =
		RECORD_OPEN(&record, sched, thread_found, key, LOCK_ROOM_BYTES + STACK_ROOM_BYTES);

	if (!event)
		return;
	/* The time is taken by now, so a switch that we miss here comes later in the capture. */
	state->sched_open = true;
	event->thread_cpu = cpu;
	event->serial = switch_serial(task);
	event->state = sched_state_now(task);
	if (event->state == THREAD_SLEEPING)
		event->lock = record_add_awaited_lock(&record, task, state, THREAD_SLEEPING,
						      &event->lock_type);
	if (event->state != THREAD_RUNNING) {
		sched_runtime_note(task, state);
		event->stack = record_add_stack_of(&record, task, state);
	}
	record_close(&record);
}
