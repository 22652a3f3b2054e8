// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/stall_log.h"

/* The older half is forgotten at this many, and then counts as the span's own time. */
#define MAX_STALLS 512

#define THREAD_BOUND_KINDS \
	(KIND_BIT(oncpu) | KIND_BIT(syscall) | KIND_BIT(file) | KIND_BIT(lock) | KIND_BIT(work) | \
	 KIND_BIT(swapin) | KIND_BIT(exec))

static void older_half_forget(struct steps *stalls)
{
	for (size_t i = 0; i < MAX_STALLS / 2; i++)
		step_key_drop(&stalls->items[i].key);
	stalls->count -= MAX_STALLS / 2;
	memmove(stalls->items, stalls->items + MAX_STALLS / 2, stalls->count * sizeof(struct step));
}

static void on_span(void *self, const struct span *span)
{
	struct task *task = replay_find_task(stage_replay(self), span->task);
	struct step step = stall_step(span);

	/* A handler whose end is missing has no length, and can come after its thread was cut. */
	if (!task || !step.total_ns)
		return;

	struct steps *stalls = task_state(self, task);

	if (stalls->count == MAX_STALLS)
		older_half_forget(stalls);
	step_key_hold(&step.key);
	vec_push(stalls, step);
}

static void log_start(void *self)
{
	((struct stall_log *)stage_replay(self)->pass->context)->stage = self;
}

static void log_cut_task(void *self, struct task *task)
{
	steps_release(task_state(self, task));
}

const struct replay_module *stall_log_listener(u32 kinds)
{
	static const struct replay_module listener = {
		.observes = STALL_KINDS,
		.observes_fields = HAS(name) | HAS(waker),
		.task_bytes = sizeof(struct steps),
		.start = log_start,
		.observe = on_span,
		.cut_task = log_cut_task,
	};

	return kinds & THREAD_BOUND_KINDS ? &listener : NULL;
}

struct steps stall_log_inside(const struct stall_log *log, const struct span *span)
{
	struct steps inside = { 0 };

	if (!log->stage || !(THREAD_BOUND_KINDS >> span->class->kind & 1))
		return inside;

	struct task *task = replay_find_task(log->stage->replay, span->task);
	const struct steps *stalls = task ? task_state(log->stage, task) : NULL;

	for (size_t i = stalls ? stalls->count : 0; i--;) {
		struct step step = stalls->items[i];
		u64 end_ns = MIN(step.start_ns + step.total_ns, span->start_ns + span->duration_ns);

		if (step.start_ns + step.total_ns <= span->start_ns)
			break;
		step.start_ns = MAX(step.start_ns, span->start_ns);
		step.total_ns = end_ns - MIN(step.start_ns, end_ns);
		vec_push(&inside, step);
	}
	return inside;
}
