// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A thread is always in one of three spans: oncpu, runq or offcpu. Each starts where the last one
 * ended, so that they add up to its lifetime. A step that the scheduler cannot make means that
 * events are missing, and the span before it is partial.
 */
#include "analyze/replay/sched.h"

#include "analyze/replay/awaited.h"
#include "analyze/spans/frames.h"

struct thread {
	struct span span;
	u64 changed_ns; /* the time of the last event that was applied */
	enum thread_state state;
	bool iowait;
	/* While an offcpu span is being delivered. */
	struct text *waker;
	const struct identity *waker_task;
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

	return span_word(span, letters[thread_of(span)->state]);
}

static struct value get_waker(const struct span *span)
{
	return value_text(thread_of(span)->waker);
}

static struct value get_waker_tid(const struct span *span)
{
	const struct identity *waker = thread_of(span)->waker_task;

	return waker && identity_has_ids(waker) ? value_of(FORM_INT, waker->tid) : NO_VALUE;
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
		 [FIELD_waker] = get_waker,
		 [FIELD_waker_tid] = get_waker_tid,
		 [FIELD_request] = get_request },
};

u64 runq_recorder_ns(const struct span *span)
{
	return span->class == &runq_class ? MIN(thread_of(span)->recorder_ns, span->duration_ns)
					  : 0;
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

/* Ends the open span, which is whole only if it is of the @expected class. */
static void thread_leave(void *self, struct thread *thread, const struct span_class *expected)
{
	if (!span_is_open(&thread->span))
		return;
	thread->span.partial |= thread->span.class != expected;
	replay_end_span(stage_replay(self), &thread->span, thread->changed_ns);
}

static void thread_enter(void *self, struct task *task, const struct event *event, u64 state,
			 struct stack *stack)
{
	struct thread *thread = task_state(self, task);
	const struct span_class *class = state == THREAD_RUNNING    ? &oncpu_class
					 : state == THREAD_RUNNABLE ? &runq_class
								    : &offcpu_class;

	if (state >= THREAD_UNSEEN)
		return;
	replay_begin_span(stage_replay(self), &thread->span, class, task, event, 0);
	thread->span.stack = name_hold(stack);
	thread->state = (enum thread_state)state;
	thread->iowait = false;
}

static void on_thread_found(void *self, struct task *task, const struct event *event)
{
	const struct event_thread_found *found = EVENT_AS(thread_found, event);
	struct thread *thread = task_state(self, task);

	/* The survey of threads runs beside the live events, which know better. */
	if (span_is_open(&thread->span) || !thread_for(self, task, event))
		return;
	thread_enter(self, task, event, found->state, found->stack);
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
	struct thread *thread = thread_for(self, task, event);

	if (!thread)
		return;
	/* Its wake-up came before it left the CPU, so it never slept. */
	if (thread_is(thread, &offcpu_class))
		thread->span.class = &runq_class;
	thread->recorder_ns = EVENT_AS(switch_in, event)->recorder_ns;
	thread_leave(self, thread, &runq_class);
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
	thread_leave(self, thread, &oncpu_class);
	thread_enter(self, task, event, MAX(out->state, THREAD_RUNNABLE), out->stack);
	thread->iowait = out->iowait;
}

static void waker_find(struct replay *replay, struct thread *thread,
		       const struct event_wakeup *wakeup)
{
	if (wakeup->context != CONTEXT_TASK) {
		const char *word = wakeup->context == CONTEXT_SOFTIRQ ? "[softirq]" : "[irq]";

		thread->waker = replay_interruption(replay, wakeup->head.cpu).name
					?: vocabulary_word(replay->capture->vocabulary, word);
		return;
	}

	const struct task *waker = replay_find_task(replay, (u32)wakeup->waker);

	thread->waker_task = waker ? waker->who : NULL;
	thread->waker = waker ? waker->who->comm : NULL;
}

static void on_wakeup(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_wakeup *wakeup = EVENT_AS(wakeup, event);
	struct thread *thread = task_state(self, task);

	if (thread_is(thread, &oncpu_class) || thread_is(thread, &runq_class) ||
	    !thread_for(self, task, event))
		return;

	/* It waits for a CPU in the place where it slept. */
	AUTO_NAME struct stack *stack = name_hold(thread->span.stack);

	if (replay->fields & (HAS(waker) | HAS(waker_tid)))
		waker_find(replay, thread, wakeup);
	if (replay->fields & HAS(request) && span_is_open(&thread->span))
		thread->request = awaited_by_wait(
			replay, task,
			&(struct wait){ thread->span.start_ns, thread->state, thread->iowait },
			wakeup);
	thread_leave(self, thread, &offcpu_class);
	thread->request = 0;
	thread->waker = NULL;
	thread->waker_task = NULL;
	thread_enter(self, task, event, THREAD_RUNNABLE, stack);
	thread->span.cpu = (u16)MIN(wakeup->target_cpu, CPU_NONE);
}

static void on_task_end(void *self, struct task *task, const struct event *event)
{
	struct thread *thread = thread_for(self, task, event);

	if (thread)
		thread_leave(self, thread, &oncpu_class);
}

static void thread_cut(void *self, struct task *task)
{
	struct thread *thread = task_state(self, task);

	replay_cut_span(stage_replay(self), &thread->span);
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
