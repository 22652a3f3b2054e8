// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits for contended kernel locks. */
#include "replay/modules.h"

static struct value get_lock(const struct span *span)
{
	return value_text(span->name);
}

static const struct span_class lock_class = { .kind = KIND_OF(lock),
					      .get = { [FIELD_lock] = get_lock } };

static void on_lock_wait(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_lock_wait *wait = EVENT_AS(lock_wait, event);
	struct span span;

	replay_begin_span(replay, &span, &lock_class, task, event, 0);
	span.start_ns -= MIN(wait->elapsed_ns, event->time_ns);
	span.name = name_hold(wait->lock);
	span.stack = name_hold(wait->stack);
	if (wait->context != CONTEXT_TASK) {
		span.parent = replay_interruption(replay, event->cpu).id;
		name_assign(&span.syscall, NULL);
		name_assign(&span.path, NULL);
	}
	replay_end_span(replay, &span, event->time_ns);
}

const struct replay_module locks_module = {
	.kinds = { MAKES(lock) },
	.resumes = true,
	.on = { [EVENT_lock_wait] = on_lock_wait },
};
