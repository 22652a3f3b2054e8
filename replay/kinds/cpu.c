// SPDX-License-Identifier: GPL-2.0-or-later
/* Timer samples. */
#include "replay/module.h"

static const struct span_class cpu_class = {
	.kind = KIND_cpu,
	.traits = TRAIT_INSTANT,
	.get = { [FIELD_name] = span_function },
};

static void on_sample(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_sample *sample = EVENT_AS(sample, event);
	struct span span;

	/* A profile of a burst shows krec's probes, and swells the very functions that they are on.
	 */
	if (replay->in_burst) {
		analysis_tally(
			replay->analysis,
			"Samples left out because krec's probes were running (--bursts keeps "
			"them)",
			1);
		return;
	}
	replay_begin_span(replay, &span, &cpu_class, task, event, 0);
	name_assign(&span.stack, sample->stack);
	replay_end_span(replay, &span, event->time_ns + sample->period_ns);
}

static const struct replay_module cpu_module = {
	.kinds = KIND_BIT(cpu),
	.on = { [EVENT_sample] = on_sample },
};
REPLAY_MODULE(cpu_module);
