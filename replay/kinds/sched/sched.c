// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A thread is always in one of three spans: oncpu, runq or offcpu. Each starts where the last one
 * ended, so that they add up to its lifetime. A step that the scheduler cannot make, or a gap in
 * `serial`, means that events are missing, and the span before it is partial.
 */
#include "replay/kinds/sched/sched.h"

#include <inttypes.h>

#include "replay/kinds/io/awaited.h"
#include "replay/kinds/sched/reasons.h"
#include "replay/kinds/sched/thread.h"
#include "replay/modules.h"
#include "replay/spans/frames.h"

static bool thread_is(const struct thread *thread, const struct span_class *class)
{
	return span_is_open(&thread->span) && thread->span.class == class;
}

static void thread_end_span(struct sched *sched, struct thread *thread, u64 end_ns)
{
	if (thread->span.class == &offcpu_class && sched->judges_waits)
		long_wait_judge(sched, thread, end_ns);
	else
		replay_end_span(sched->stage.replay, &thread->span, end_ns);
}

/* NULL where @event says nothing about a thread's time. */
static struct thread *thread_for(void *self, struct task *task, const struct event *event)
{
	struct thread *thread = task_state(self, task);

	if (!task->key || task->who->flags & TASK_IDLE || task->ended_ns ||
	    event->time_ns < thread->changed_ns)
		return NULL;
	thread->changed_ns = event->time_ns;
	return thread;
}

/*
 * Ends the open span for an event with @serial. It is whole only if it is of the @expected class,
 * and the thread has left no CPU unseen.
 */
static void thread_leave(void *self, struct thread *thread, const struct span_class *expected,
			 u64 serial, u64 end_ns)
{
	bool follows = serial_follows(TAKE_LEAVING(thread->serial, serial), serial,
				      expected == &oncpu_class);

	if (!span_is_open(&thread->span))
		return;
	thread->span.partial |= thread->span.class != expected || !follows;
	thread_end_span(self, thread, end_ns);
}

static void thread_enter(void *self, struct task *task, const struct event *event, u64 state,
			 struct stack *stack)
{
	struct thread *thread = task_state(self, task);
	const struct span_class *class = state == THREAD_RUNNING    ? &oncpu_class
					 : state == THREAD_RUNNABLE ? &runq_class
								    : &offcpu_class;

	if (state >= THREAD_UNSEEN) {
		thread->serial = 0;
		return;
	}
	replay_begin_span(stage_replay(self), &thread->span, class, task, event, 0);
	thread->span.stack = name_hold(stack);
	thread->blocking = (struct blocking){ (enum thread_state)state };
	name_assign(&thread->lock, NULL);
}

static void lock_note(struct thread *thread, u64 type, struct text *lock)
{
	thread->blocking.lock_type = type <= LOCK_USER_CONDITION ? (enum lock_type)type : LOCK_NONE;
	name_assign(&thread->lock, lock);
}

static void on_thread_found(void *self, struct task *task, const struct event *event)
{
	const struct event_thread_found *found = EVENT_AS(thread_found, event);
	struct thread *thread = task_state(self, task);

	/* The survey of threads runs beside the live events, which know better. */
	if (span_is_open(&thread->span) || !thread_for(self, task, event))
		return;
	thread->serial = found->serial;
	thread_enter(self, task, event, found->state, found->stack);
	lock_note(thread, found->lock_type, found->lock);
	thread->span.partial = true;
	thread->span.cpu = (u16)MIN(found->thread_cpu, CPU_NONE);
}

/* A thread whose leaving was lost must not go on running beside the next one. */
static void cpu_take(struct sched *sched, const struct task *task, const struct event *event,
		     u64 since_ns)
{
	vec_extend(&sched->running, event->cpu + 1U);

	struct task *last = replay_find_task(sched->stage.replay, sched->running.items[event->cpu]);
	struct thread *thread = last && last != task ? task_state(sched, last) : NULL;

	if (thread && thread_is(thread, &oncpu_class) && thread->span.cpu == event->cpu &&
	    thread->changed_ns < event->time_ns) {
		thread->span.partial = true;
		replay_end_span(sched->stage.replay, &thread->span, since_ns);
	}
	sched->running.items[event->cpu] = task->key;
}

static void quota_forget(struct thread *thread)
{
	name_assign(&thread->quota.cgroup, NULL);
	thread->quota.limit_ns = 0;
}

static void on_throttled(void *self, struct task *task, const struct event *event)
{
	const struct event_throttled *throttled = EVENT_AS(throttled, event);
	struct quota *quota = &((struct thread *)task_state(self, task))->quota;

	name_assign(&quota->cgroup, throttled->cgroup);
	quota->limit_ns = throttled->quota_ns;
	quota->period_ns = throttled->period_ns;
}

/* One thread takes the signal, and all of its process stop. */
static void on_stop_signal(void *self, struct task *task, const struct event *event)
{
	const struct event_stop_signal *signal = EVENT_AS(stop_signal, event);
	const struct replay *replay = stage_replay(self);
	AUTO_FREE char *words =
		xasprintf("%s (%" PRIu64 ")", signal->sender ? signal->sender->bytes : "",
			  signal->sender_pid);
	AUTO_NAME struct text *sender =
		text_from(&replay->capture->vocabulary->pool, signal->sender ? words : NULL);

	map_each(&replay->tasks, slot) {
		struct task *other = slot->value;

		if (other->who->process == task->who->process)
			name_assign(&((struct thread *)task_state(self, other))->sender, sender);
	}
}

/* When the thread got its CPU, which makes the wait before it partial if that is an estimate. */
static u64 run_start_find(struct replay *replay, struct thread *thread,
			  const struct event_switch_in *in)
{
	const u64 time_ns = in->head.time_ns;

	if (LIKELY(!in->ran_ns))
		return time_ns;
	if (time_ns > replay->floor_ns)
		replay_tally(
			replay,
			"Runs whose start is missing, which are partial and as long as the scheduler says",
			1);
	thread->span.partial = true;
	return time_ns -
	       MIN(in->ran_ns, time_ns - (span_is_open(&thread->span) ? thread->span.start_ns : 0));
}

static void on_switch_in(void *self, struct task *task, const struct event *event)
{
	const struct event_switch_in *in = EVENT_AS(switch_in, event);
	struct thread *thread = thread_for(self, task, event);

	if (!thread)
		return;

	const u64 start_ns = run_start_find(stage_replay(self), thread, in);

	/* If its wake-up came before it left the CPU, it never slept. Otherwise that is missing. */
	if (thread_is(thread, &offcpu_class) && thread->woken_early &&
	    thread->wakeup_serial == in->woken)
		thread->span.class = &runq_class;
	else if (thread_is(thread, &offcpu_class) && event->time_ns > stage_replay(self)->floor_ns)
		replay_tally(
			stage_replay(self),
			"Waits whose wake-up is missing, which are partial and include their time in the run queue",
			1);
	thread->woken_early = false;
	thread->recorder_ns = in->recorder_ns;
	thread->rival = in->rival ? replay_find_task(stage_replay(self), (u32)in->rival) : NULL;
	thread_leave(self, thread, &runq_class, in->serial, start_ns);
	thread->recorder_ns = 0;
	thread->rival = NULL;
	quota_forget(thread);
	cpu_take(self, task, event, start_ns);
	thread_enter(self, task, event, THREAD_RUNNING, NULL);
	thread->span.start_ns = start_ns;
	thread->span.partial = in->ran_ns;
}

static void on_switch_out(void *self, struct task *task, const struct event *event)
{
	const struct event_switch_out *out = EVENT_AS(switch_out, event);
	const u64 opened_ns = ((struct thread *)task_state(self, task))->changed_ns;
	struct thread *thread = thread_for(self, task, event);

	if (!thread)
		return;
	/* The event before this one was kept only to end a span; what it began is out of scope. */
	if (out->state == THREAD_UNSEEN && opened_ns == event->time_ns)
		span_release(&thread->span);
	thread_leave(self, thread, &oncpu_class, out->serial, event->time_ns);
	thread_enter(self, task, event, MAX(out->state, THREAD_RUNNABLE), out->stack);
	thread->blocking.iowait = out->iowait;
	thread->blocking.holder = out->holder;
	lock_note(thread, out->lock_type, out->lock);
}

static struct text *interrupt_name(struct replay *replay, const struct event_wakeup *wakeup)
{
	struct vocabulary *vocabulary = replay->capture->vocabulary;
	const char *purpose = interrupt_purpose(wakeup->stack);

	if (purpose)
		return vocabulary_word(vocabulary, purpose);
	return replay_interruption(replay, wakeup->head.cpu).name
		       ?: interrupt_handler(wakeup->stack)
		       ?: vocabulary_word(vocabulary, wakeup->context == CONTEXT_SOFTIRQ ? "[softirq]" : "[irq]");
}

static void waker_find(struct replay *replay, struct thread *thread,
		       const struct event_wakeup *wakeup)
{
	thread->blocking.signalled = wakeup->flags & WAKEUP_SIGNALLED;
	if (wakeup->context != CONTEXT_TASK) {
		thread->waker = interrupt_name(replay, wakeup);
		thread->waker_key =
			wakeup->flags & WAKEUP_TRANSFERS && wake_is_loopback(wakeup->stack)
				? (u32)wakeup->waker
				: 0;
		return;
	}
	const struct task *waker = replay_find_task(replay, (u32)wakeup->waker);

	if (!waker)
		return;
	/* Who sends a signal to a thread that waits for a lock has not released it. */
	thread->waker_key =
		thread->blocking.signalled && thread->blocking.lock_type ? 0 : waker->key;
	thread->waker_who = waker->who;
	thread->waker = waker->who->comm;
}

static void on_wakeup(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_wakeup *wakeup = EVENT_AS(wakeup, event);
	struct thread *thread = task_state(self, task);

	thread->woken_early = !thread_is(thread, &offcpu_class);
	thread->wakeup_serial = wakeup->serial;
	if (thread_is(thread, &oncpu_class) || thread_is(thread, &runq_class) ||
	    !thread_for(self, task, event))
		return;

	bool follows = serial_follows(thread->serial, wakeup->serial, 0) &&
		       (!thread->serial || span_is_open(&thread->span));
	/* It waits for a CPU in the place where it slept. */
	AUTO_NAME struct stack *stack = follows ? name_hold(thread->span.stack) : NULL;

	if (replay->fields.has[FIELD_waker] || replay->fields.has[FIELD_waker_tid])
		waker_find(replay, thread, wakeup);
	if (replay->fields.has[FIELD_request] && span_is_open(&thread->span))
		thread->request = awaited_by_wait(replay, task,
						  &(struct wait){ thread->span.start_ns,
								  thread->blocking.state,
								  thread->blocking.iowait },
						  wakeup);
	thread->waker_stack = wakeup->stack;
	thread_leave(self, thread, &offcpu_class, wakeup->serial, event->time_ns);
	thread->waker_stack = NULL;
	thread->request = 0;
	thread->waker = NULL;
	thread->waker_who = NULL;
	thread->waker_key = 0;
	thread_enter(self, task, event, THREAD_RUNNABLE, stack);
	thread->span.partial = !follows;
	thread->span.cpu = (u16)MIN(wakeup->target_cpu, CPU_NONE);
}

static void on_task_end(void *self, struct task *task, const struct event *event)
{
	struct thread *thread = thread_for(self, task, event);

	if (thread)
		thread_leave(self, thread, &oncpu_class, EVENT_AS(task_end, event)->serial,
			     event->time_ns);
}

static void thread_cut(void *self, struct task *task)
{
	struct thread *thread = task_state(self, task);

	thread->span.partial = true;
	if (span_is_open(&thread->span))
		thread_end_span(self, thread, stage_replay(self)->now_ns);
	thread->serial = 0;
	name_assign(&thread->lock, NULL);
}

static void thread_peek(void *self, struct task *task)
{
	struct thread *thread = task_state(self, task);

	if (thread_is(thread, &offcpu_class))
		open_wait_judge(stage_replay(self), thread);
	replay_peek_span(stage_replay(self), &thread->span);
}

static void thread_free(void *self, struct task *task)
{
	struct thread *thread = task_state(self, task);

	quota_forget(thread);
	name_drop(thread->sender);
}

static void on_long_wait(void *self, struct task *task, const struct event *event)
{
	((struct thread *)task_state(self, task))->marked_after_ns = event->time_ns + 1;
}

static void sched_start(void *self)
{
	((struct sched *)self)->judges_waits = fields_need_long_waits(stage_replay(self)->fields);
}

static void sched_pause(void *self)
{
	long_waits_settle(self, false);
}

static void sched_finish(void *self)
{
	long_waits_settle(self, true);
	vec_release(&((struct sched *)self)->running);
}

const struct replay_module sched_module = {
	.kinds = { MAKES(oncpu), MAKES(offcpu), MAKES(runq) },
	.resumes = true,
	.fields = FIELD_SET(HAS(request)),
	.state_bytes = sizeof(struct sched),
	.task_bytes = sizeof(struct thread),
	.on = { [EVENT_thread_found] = on_thread_found,
		[EVENT_switch_in] = on_switch_in,
		[EVENT_switch_out] = on_switch_out,
		[EVENT_wakeup] = on_wakeup,
		[EVENT_throttled] = on_throttled,
		[EVENT_stop_signal] = on_stop_signal,
		[EVENT_long_wait] = on_long_wait,
		[EVENT_task_end] = on_task_end },
	.start = sched_start,
	.pause = sched_pause,
	.cut_task = thread_cut,
	.peek_task = thread_peek,
	.peek = long_waits_peek,
	.free_task = thread_free,
	.finish = sched_finish,
};

u64 thread_running_since_ns(const struct replay *replay, struct task *task)
{
	const struct thread *thread = task_state(replay_stage(replay, &sched_module), task);

	return thread_is(thread, &oncpu_class) ? thread->span.start_ns : UINT64_MAX;
}

struct identity *offcpu_waker(const struct span *span)
{
	const u32 key = offcpu_waker_key(span);
	const struct task *waker = key ? replay_find_task(span->capture->replay, key) : NULL;

	return waker && waker->who->known ? waker->who : NULL;
}
