// SPDX-License-Identifier: GPL-2.0-or-later
/* A look at the spans that are still open, for reports that cannot wait for their ends. */
#include "replay/module.h"

void replay_peek_span(struct replay *replay, struct span *span)
{
	if (!span_is_open(span) || !replay_delivers(replay, span->class->kind))
		return;

	const struct span open = *span;
	const u64 end_ns = replay->capture->reached_ns;

	span->start_ns = MAX(span->start_ns, replay->floor_ns);
	span->duration_ns = end_ns - MIN(span->start_ns, end_ns);
	span->partial = true;
	replay->peek->span(replay->peek->context, span);
	vocabulary_sweep(&replay->tables->vocabulary);
	*span = open;
}

void replay_peek_spans(struct replay *replay, const struct map *spans)
{
	map_each(spans, slot)
		replay_peek_span(replay, slot->value);
}

void task_span_peek(void *self, struct task *task)
{
	replay_peek_span(stage_replay(self), task_state(self, task));
}

void replay_peek(const struct capture *capture, const struct peek *peek)
{
	struct replay *replay = (struct replay *)capture->replay;

	replay->peek = peek;
	vec_each(&replay->stages, stage) {
		const struct replay_module *module = (*stage)->module;

		if (module->peek)
			module->peek(*stage);
		if (module->peek_task)
			map_each(&replay->tasks, slot)
				module->peek_task(*stage, slot->value);
	}
	replay->peek = NULL;
}
