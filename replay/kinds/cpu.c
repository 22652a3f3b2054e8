// SPDX-License-Identifier: GPL-2.0-or-later
/* Timer samples. */
#include "replay/modules.h"

static const struct span_class cpu_class = {
	.kind = KIND_OF(cpu),
	.get = { [FIELD_name] = span_function },
};

static void on_sample(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_sample *sample = EVENT_AS(sample, event);
	struct span span;

	replay_begin_span(replay, &span, &cpu_class, task, event, 0);
	name_assign(&span.stack, sample->stack);
	replay_end_span(replay, &span, event->time_ns + sample->period_ns);
}

const struct replay_module cpu_module = {
	.kinds = { MAKES(cpu) },
	.resumes = true,
	.on = { [EVENT_sample] = on_sample },
};
