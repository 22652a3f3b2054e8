// SPDX-License-Identifier: GPL-2.0-or-later
/* Page faults that waited for swap. */
#include "replay/modules.h"

static const struct span_class swapin_class = {
	.kind = KIND_OF(swapin),
	.get = { [FIELD_name] = span_comm },
};

static void on_swapin(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_swapin *swapin = EVENT_AS(swapin, event);
	struct span span;

	replay_begin_span(replay, &span, &swapin_class, task, event, 0);
	span.start_ns -= MIN(swapin->elapsed_ns, event->time_ns);
	span.stack = name_hold(swapin->stack);
	replay_end_span(replay, &span, event->time_ns);
}

const struct replay_module swap_module = {
	.kinds = { MAKES(swapin) },
	.resumes = true,
	.on = { [EVENT_swapin] = on_swapin },
};
