// SPDX-License-Identifier: GPL-2.0-or-later
/* The modules that run in one replay. Private to the driver. */
#pragma once

#include "replay/module.h"
#include "replay/tasks.h"

/* Chooses the modules that the request needs, and starts them. */
void stages_start(struct replay *replay);

/* Whether all of those `resume`. */
bool stages_can_resume(const struct replay_request *request);

static inline void hooks_run(struct replay *replay, const struct event *event)
{
	const struct hook *hook = replay->hooks[event_base(event)].items;
	size_t count = replay->hooks[event_base(event)].count;
	struct task *task = tasks_get(replay, event->task);

	for (; count--; hook++)
		hook->handle(hook->self, task, event);
}

void stages_pause(struct replay *replay);

/* Closes every open span at @at_ns. */
void stages_cut(struct replay *replay, u64 at_ns);

void stages_finish(struct replay *replay);

/* The types of event that the modules handle which always run. */
struct event_types stages_basic_events(void);
