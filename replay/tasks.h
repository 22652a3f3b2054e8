// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of tasks, private to the driver. */
#pragma once

#include "replay/module.h"

struct task *tasks_add(struct replay *replay, u32 key);

static inline struct task *tasks_get(struct replay *replay, u32 key)
{
	if (!replay->last_task || replay->last_task->key != key)
		replay->last_task = replay_find_task(replay, key) ?: tasks_add(replay, key);
	return replay->last_task;
}

/* The handlers of `task`, `title` and `task_end`, whose @self is the replay. */
event_handler tasks_describe, tasks_entitle, tasks_end;

/* Cuts what each task has open, in order of key. */
void tasks_cut(struct replay *replay);
void tasks_release(struct replay *replay);
