// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A thread is always in one of three spans: oncpu, runq or offcpu. Each starts where the last one
 * ended, so that they add up to its lifetime. A step that the scheduler cannot make, or a gap in
 * `serial`, means that events are missing, and the span before it is partial.
 */
#include "replay/kinds/sched/sched.h"

#include "replay/kinds/io/awaited.h"
#include "replay/kinds/sched/reasons.h"
#include "replay/spans/frames.h"
#include "symbols/demangle.h"

struct thread {
	struct span span;
	u64 changed_ns; /* the time of the last event that was applied */
	u64 serial; /* of that event, or 0 if the thread has been out of sight since */
	u64 wakeup_serial; /* of its last wake-up */
	struct blocking blocking;
	struct text *lock; /* held */
	bool woken_early; /* a wake-up has come since it last got a CPU */
	/* While an offcpu span is being delivered. */
	struct text *waker;
	const struct task *waker_task;
	struct stack *waker_stack;
	u64 request;
	u64 recorder_ns; /* while a runq span is being delivered */
};

struct sched {
	struct stage stage;
	VEC(u32) running; /* by CPU: the task that last switched in */
};

static const struct thread *thread_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct thread, span);
}

static bool frame_is_scheduler(const char *name)
{
	static const char *const prefixes[] = {
		"__schedule",	     "io_schedule",	 "preempt_schedule",   "schedule_timeout",
		"schedule_hrtime",   "schedule_preempt", "schedule_rtlock",    "schedule_idle",
		"__cond_resched",    "context_switch",	 "finish_task_switch", "__switch_to",
		"__traceiter_sched", "__bpf_trace_",	 "bpf_trace_run",      "bpf_prog_",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (name[0] == prefixes[i][0] && !strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return !strcmp(name, "schedule");
}

static struct value get_wait_name(const struct span *span)
{
	for (u32 i = 0; span->stack && i < span->stack->count; i++) {
		struct frame *frame = span->stack->frames[i];

		if (frame_is_inlined(frame))
			continue;
		if (!object_in_kernel(frame->object) || !frame->symbol ||
		    !frame_is_scheduler(frame->symbol->bytes))
			return value_text(frame_name(frame));
	}
	return span_function(span);
}

static struct value get_state(const struct span *span)
{
	static const char *const letters[] = {
		[THREAD_SLEEPING] = "S", [THREAD_DISK] = "D",	[THREAD_IDLE] = "I",
		[THREAD_STOPPED] = "T",	 [THREAD_TRACED] = "t", [THREAD_PARKED] = "P",
	};

	return span_word(span, letters[thread_of(span)->blocking.state]);
}

static struct value get_waker(const struct span *span)
{
	return value_text(thread_of(span)->waker);
}

static struct value get_waker_tid(const struct span *span)
{
	const struct task *waker = thread_of(span)->waker_task;

	return waker && identity_has_ids(waker->who) ? value_of(FORM_INT, waker->who->tid)
						     : NO_VALUE;
}

static struct value get_waker_stack(const struct span *span)
{
	return value_stack(thread_of(span)->waker_stack);
}

static struct value get_reason(const struct span *span)
{
	return span_word(span, reason_name(reason_of(span, &thread_of(span)->blocking)));
}

/* The name starts with the variable's symbol, which may be mangled. */
static struct value get_lock(const struct span *span)
{
	struct text *lock = thread_of(span)->lock;

	if (!lock || *lock->bytes != '_')
		return value_text(lock);
	if (!lock->name.derived) {
		size_t length = strcspn(lock->bytes, "+ ");
		AUTO_FREE char *symbol = xstrndup(lock->bytes, length),
			       *readable = demangle(symbol);
		AUTO_FREE char *whole = xasprintf("%s%s", readable ?: symbol, lock->bytes + length);

		name_derive(lock, text_from(lock->name.pool, whole));
	}
	return value_text(lock->name.derived);
}

static struct value get_request(const struct span *span)
{
	return value_if(thread_of(span)->request, FORM_INT, thread_of(span)->request);
}

static const struct span_class oncpu_class = {
	.kind = KIND_oncpu,
	.traits = TRAIT_CUT_BY_LOSS | TRAIT_SLOWED_BY_BURSTS,
	.get = { [FIELD_name] = span_comm },
};

static const struct span_class runq_class = {
	.kind = KIND_runq,
	.traits = TRAIT_CUT_BY_LOSS | TRAIT_SLOWED_BY_BURSTS,
	.get = { [FIELD_name] = span_comm },
};

static const struct span_class offcpu_class = {
	.kind = KIND_offcpu,
	.traits = TRAIT_CUT_BY_LOSS,
	.get = { [FIELD_name] = get_wait_name,
		 [FIELD_state] = get_state,
		 [FIELD_reason] = get_reason,
		 [FIELD_lock] = get_lock,
		 [FIELD_waker] = get_waker,
		 [FIELD_waker_stack] = get_waker_stack,
		 [FIELD_waker_tid] = get_waker_tid,
		 [FIELD_request] = get_request },
};

u64 runq_recorder_ns(const struct span *span)
{
	return span->class == &runq_class ? MIN(thread_of(span)->recorder_ns, span->duration_ns)
					  : 0;
}

u32 offcpu_waker_key(const struct span *span)
{
	const struct task *waker =
		span->class == &offcpu_class ? thread_of(span)->waker_task : NULL;

	return waker ? waker->key : 0;
}

static bool thread_is(const struct thread *thread, const struct span_class *class)
{
	return span_is_open(&thread->span) && thread->span.class == class;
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
 * Ends the open span at an event with @serial. It is whole only if it is of the @expected class,
 * and the thread has left no CPU unseen.
 */
static void thread_leave(void *self, struct thread *thread, const struct span_class *expected,
			 u64 serial)
{
	bool follows = serial_follows(TAKE_LEAVING(thread->serial, serial), serial,
				      expected == &oncpu_class);

	if (!span_is_open(&thread->span))
		return;
	thread->span.partial |= thread->span.class != expected || !follows;
	replay_end_span(stage_replay(self), &thread->span, thread->changed_ns);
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
static void cpu_take(struct sched *sched, const struct task *task, const struct event *event)
{
	vec_extend(&sched->running, event->cpu + 1U);

	struct task *last = replay_find_task(sched->stage.replay, sched->running.items[event->cpu]);
	struct thread *thread = last && last != task ? task_state(sched, last) : NULL;

	if (thread && thread_is(thread, &oncpu_class) && thread->span.cpu == event->cpu &&
	    thread->changed_ns < event->time_ns) {
		thread->span.partial = true;
		replay_end_span(sched->stage.replay, &thread->span, event->time_ns);
	}
	sched->running.items[event->cpu] = task->key;
}

static void on_switch_in(void *self, struct task *task, const struct event *event)
{
	const struct event_switch_in *in = EVENT_AS(switch_in, event);
	struct thread *thread = thread_for(self, task, event);

	if (!thread)
		return;
	/* If its wake-up came before it left the CPU, it never slept. Otherwise that is missing. */
	if (thread_is(thread, &offcpu_class) && thread->woken_early &&
	    thread->wakeup_serial == in->woken)
		thread->span.class = &runq_class;
	else if (thread_is(thread, &offcpu_class) && event->time_ns > stage_replay(self)->floor_ns)
		analysis_tally(
			stage_replay(self)->analysis,
			"Waits whose wake-up is missing, which are partial and include their time in the run queue",
			1);
	thread->woken_early = false;
	thread->recorder_ns = in->recorder_ns;
	thread_leave(self, thread, &runq_class, in->serial);
	thread->recorder_ns = 0;
	cpu_take(self, task, event);
	thread_enter(self, task, event, THREAD_RUNNING, NULL);
}

static void on_switch_out(void *self, struct task *task, const struct event *event)
{
	const struct event_switch_out *out = EVENT_AS(switch_out, event);
	struct thread *thread = thread_for(self, task, event);

	if (!thread)
		return;
	/* The event before this one was kept only to end a span; what it began is out of scope. */
	if (out->state == THREAD_UNSEEN && thread->span.start_ns == event->time_ns)
		span_release(&thread->span);
	thread_leave(self, thread, &oncpu_class, out->serial);
	thread_enter(self, task, event, MAX(out->state, THREAD_RUNNABLE), out->stack);
	thread->blocking.iowait = out->iowait;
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
	if (wakeup->context != CONTEXT_TASK) {
		thread->waker = interrupt_name(replay, wakeup);
		return;
	}
	thread->waker_task = replay_find_task(replay, (u32)wakeup->waker);
	thread->waker = thread->waker_task ? thread->waker_task->who->comm : NULL;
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

	if (replay->fields & (HAS(waker) | HAS(waker_tid)))
		waker_find(replay, thread, wakeup);
	if (replay->fields & HAS(request) && span_is_open(&thread->span))
		thread->request = awaited_by_wait(replay, task,
						  &(struct wait){ thread->span.start_ns,
								  thread->blocking.state,
								  thread->blocking.iowait },
						  wakeup);
	thread->waker_stack = wakeup->stack;
	thread_leave(self, thread, &offcpu_class, wakeup->serial);
	thread->waker_stack = NULL;
	thread->request = 0;
	thread->waker = NULL;
	thread->waker_task = NULL;
	thread_enter(self, task, event, THREAD_RUNNABLE, stack);
	thread->span.partial = !follows;
	thread->span.cpu = (u16)MIN(wakeup->target_cpu, CPU_NONE);
}

static void on_task_end(void *self, struct task *task, const struct event *event)
{
	struct thread *thread = thread_for(self, task, event);

	if (thread)
		thread_leave(self, thread, &oncpu_class, EVENT_AS(task_end, event)->serial);
}

static void thread_cut(void *self, struct task *task)
{
	struct thread *thread = task_state(self, task);

	replay_cut_span(stage_replay(self), &thread->span);
	thread->serial = 0;
	name_assign(&thread->lock, NULL);
}

static void sched_finish(void *self)
{
	vec_release(&((struct sched *)self)->running);
}

static const struct replay_module sched_module = {
	.kinds = KIND_BIT(oncpu) | KIND_BIT(offcpu) | KIND_BIT(runq),
	.fields = HAS(request),
	.state_bytes = sizeof(struct sched),
	.task_bytes = sizeof(struct thread),
	.on = { [EVENT_thread_found] = on_thread_found,
		[EVENT_switch_in] = on_switch_in,
		[EVENT_switch_out] = on_switch_out,
		[EVENT_wakeup] = on_wakeup,
		[EVENT_task_end] = on_task_end },
	.cut_task = thread_cut,
	.finish = sched_finish,
};
REPLAY_MODULE(sched_module);

u64 thread_running_since_ns(const struct replay *replay, struct task *task)
{
	vec_each(&replay->stages, stage) {
		const struct thread *thread =
			(*stage)->module == &sched_module ? task_state(*stage, task) : NULL;

		if (thread && thread_is(thread, &oncpu_class))
			return thread->span.start_ns;
	}
	return UINT64_MAX;
}
