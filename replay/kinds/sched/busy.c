// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A thread's work between two waits for input: from the wake-up that ends one to the start of the
 * next. It goes on through preemption, and through waits for locks, disks, time and children.
 */
#include "replay/kinds/sched/reasons.h"
#include "replay/modules.h"

struct worker {
	struct span span;
	u64 changed_ns; /* the time of the last event that was applied */
	u64 serial;
	bool rests; /* in a wait for input */
};

static const struct span_class busy_class = {
	.kind = KIND_OF(busy),
	.get = { [FIELD_name] = span_comm },
};

/* NULL where @event says nothing about a thread's time. */
static struct worker *worker_for(void *self, struct task *task, const struct event *event)
{
	struct worker *worker = task_state(self, task);

	if (!task->key || task->who->flags & TASK_IDLE || task->ended_ns ||
	    event->time_ns < worker->changed_ns)
		return NULL;
	worker->changed_ns = event->time_ns;
	return worker;
}

static void work_begin(void *self, struct task *task, const struct event *event, bool is_whole)
{
	struct worker *worker = task_state(self, task);

	if (span_is_open(&worker->span))
		return;
	replay_begin_span(stage_replay(self), &worker->span, &busy_class, task, event, 0);
	worker->span.partial = !is_whole;
	worker->span.parent = 0;
	name_assign(&worker->span.syscall, NULL);
	name_assign(&worker->span.path, NULL);
	worker->rests = false;
}

/* A switch that was not seen may have been a wait for input. */
static void serial_check(struct worker *worker, u64 serial, u64 steps)
{
	worker->span.partial |=
		!serial_follows(TAKE_LEAVING(worker->serial, serial), serial, steps);
}

static bool is_rest(const struct task *task, struct stack *stack, const struct blocking *blocking)
{
	if (blocking->state <= THREAD_RUNNABLE)
		return false;

	const enum awaited awaited = awaited_of(stack, blocking);

	return awaits_input(awaited) ||
	       (task->who->flags & TASK_KERNEL && awaited == AWAITS_UNKNOWN);
}

static void on_thread_found(void *self, struct task *task, const struct event *event)
{
	const struct event_thread_found *found = EVENT_AS(thread_found, event);
	struct worker *worker = task_state(self, task);

	if (worker->changed_ns || found->state >= THREAD_UNSEEN || !worker_for(self, task, event))
		return;
	worker->serial = found->serial;
	worker->rests = is_rest(
		task, found->stack,
		&(struct blocking){ (enum thread_state)found->state,
				    (enum lock_type)MIN(found->lock_type, LOCK_USER_CONDITION) });
	if (!worker->rests)
		work_begin(self, task, event, false);
}

/* Without any earlier event, it is a birth. */
static void on_wakeup(void *self, struct task *task, const struct event *event)
{
	const struct worker *worker = worker_for(self, task, event);

	if (worker)
		work_begin(self, task, event, !stage_replay(self)->carried);
}

/* A wake-up can come just before the wait that it ends. */
static void on_switch_in(void *self, struct task *task, const struct event *event)
{
	struct worker *worker = worker_for(self, task, event);

	if (!worker)
		return;
	work_begin(self, task, event, worker->rests && EVENT_AS(switch_in, event)->woken);
	serial_check(worker, EVENT_AS(switch_in, event)->serial, 0);
}

static void on_switch_out(void *self, struct task *task, const struct event *event)
{
	const struct event_switch_out *out = EVENT_AS(switch_out, event);
	struct worker *worker = worker_for(self, task, event);

	if (!worker)
		return;
	serial_check(worker, out->serial, 1);
	if (out->state >= THREAD_UNSEEN) {
		replay_cut_span(stage_replay(self), &worker->span);
		worker->rests = false;
		return;
	}
	worker->rests = is_rest(
		task, out->stack,
		&(struct blocking){ (enum thread_state)out->state,
				    (enum lock_type)MIN(out->lock_type, LOCK_USER_CONDITION),
				    out->iowait, out->holder });
	if (!worker->rests)
		work_begin(self, task, event, false);
	else if (span_is_open(&worker->span))
		replay_end_span(stage_replay(self), &worker->span, event->time_ns);
}

static void on_task_end(void *self, struct task *task, const struct event *event)
{
	struct worker *worker = worker_for(self, task, event);

	if (!worker || !span_is_open(&worker->span))
		return;
	serial_check(worker, EVENT_AS(task_end, event)->serial, 1);
	replay_end_span(stage_replay(self), &worker->span, event->time_ns);
}

static void worker_cut(void *self, struct task *task)
{
	struct worker *worker = task_state(self, task);

	replay_cut_span(stage_replay(self), &worker->span);
	worker->serial = 0;
	worker->rests = false;
}

const struct replay_module busy_module = {
	.kinds = { MAKES(busy) },
	.task_bytes = sizeof(struct worker),
	.on = { [EVENT_thread_found] = on_thread_found,
		[EVENT_wakeup] = on_wakeup,
		[EVENT_switch_in] = on_switch_in,
		[EVENT_switch_out] = on_switch_out,
		[EVENT_task_end] = on_task_end },
	.cut_task = worker_cut,
	.peek_task = task_span_peek,
};
