// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/history/stall_log.h"
#include "replay/kinds/files/file_call.h"
#include "replay/modules.h"

/* The older half is forgotten at this many, and then counts as the span's own time. */
#define MAX_STALLS 512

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

/* Whether a thread spends all of such a span inside it, so that its stalls are the span's. */
static bool can_stall(const struct kind_info *kind)
{
	return kind->properties & PROPERTY_THREAD_BOUND &&
	       !(kind->properties & (WAIT_PROPERTIES | PROPERTY_NESTS | PROPERTY_ASYNCHRONOUS));
}

static bool is_asked_for(const struct replay_request *request)
{
	kinds_each(&request->kinds, kind)
		if (request->stalls && can_stall(kind))
			return true;
	return false;
}

static void log_cut_task(void *self, struct task *task)
{
	steps_release(task_state(self, task));
}

const struct replay_module stall_log_module = {
	.is_asked_for = is_asked_for,
	.observes = STALL_PROPERTIES,
	.observes_fields = FIELD_SET(HAS(name), HAS(waker)),
	.task_bytes = sizeof(struct steps),
	.observe = on_span,
	.cut_task = log_cut_task,
};

struct steps stalls_inside(const struct span *span)
{
	const struct stage *stage = replay_stage(span->capture->replay, &stall_log_module);
	struct steps inside = { 0 };

	if (!stage || !can_stall(span->class->kind) || span_operation(span))
		return inside;

	struct task *task = replay_find_task(stage->replay, span->task);
	const struct steps *stalls = task ? task_state(stage, task) : NULL;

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
