// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/cut/selection.h"

#include "format/origin.h"
#include "format/state_events.h"

/* Block I/O can still name a task that has ended, so those that were chosen stay. */
struct known_task {
	struct event_task described;
	bool chosen, announced;
};

static bool task_is_among(const struct event_task *task, const struct numbers *pids)
{
	vec_each(pids, pid)
		if (*pid == task->pid && !(task->flags & TASK_FOREIGN))
			return true;
	return false;
}

static void task_forget(struct known_task *task)
{
	if (task)
		event_drop(&task->described.head);
	free(task);
}

static void task_describe(struct selection *selection, const struct event_task *described)
{
	struct known_task task = { *described, task_is_among(described, selection->pids) };

	task.described.head.type = EVENT_task;
	event_hold(&task.described.head);
	task_forget(map_remove(&selection->tasks, described->head.task, NULL));
	map_add(&selection->tasks, described->head.task, xmemdup(&task, sizeof(task)));
}

/* As in a scoped recording, a waker or a rival from outside has only its name and ids. */
static bool outsider_announce(struct selection *selection, u64 key, u64 time_ns)
{
	struct known_task *task = map_get(&selection->tasks, key);

	if (task && task->chosen)
		return false;
	if (!task || TAKE_LEAVING(task->announced, true))
		return true;

	struct event_task outsider = task->described;

	outsider.head.time_ns = time_ns;
	outsider.flags |= TASK_OUTSIDE;
	outsider.cgroup = NULL;
	selection->keep(selection->context, &outsider.head);
	return true;
}

/* What is keyed by its fields may end in any task, and its end goes where its start went. */
static bool keyed_is_kept(struct selection *selection, const struct event *event, bool chosen)
{
	const struct event_info *info = event_info(event);
	u64 key = state_event_key(event);
	bool was_open = map_remove(&selection->open, key, NULL);

	if (info->role == STATE_ENDS)
		return was_open;
	if (chosen)
		map_add(&selection->open, key, selection);
	return chosen;
}

static bool is_kept(struct selection *selection, const struct event *event)
{
	const struct event_info *info = event_info(event);
	struct known_task *task = map_get(&selection->tasks, event->task);
	bool chosen = task && task->chosen;

	if (event_base(event) == EVENT_task_end && !chosen) {
		bool announced = task && task->announced;

		task_forget(map_remove(&selection->tasks, event->task, NULL));
		return announced;
	}
	if (!info->subject || info->key == PER_TASK)
		return chosen;
	return event_describes(info) || keyed_is_kept(selection, event, chosen);
}

void selection_offer(struct selection *selection, const struct event *event)
{
	struct any_event copy;
	struct event_wakeup *wakeup = (struct event_wakeup *)&copy;

	if (event_base(event) == EVENT_task)
		task_describe(selection, EVENT_AS(task, event));
	if (!is_kept(selection, event))
		return;
	if (event_base(event) == EVENT_switch_in && EVENT_AS(switch_in, event)->rival)
		outsider_announce(selection, EVENT_AS(switch_in, event)->rival, event->time_ns);
	if (event_base(event) == EVENT_wakeup) {
		memcpy(&copy, event, event_size(event));
		if (outsider_announce(selection, wakeup->waker, event->time_ns) &&
		    wakeup->context == CONTEXT_TASK)
			wakeup->stack = NULL;
		event = &copy.head;
	}
	selection->keep(selection->context, event);
}

void selection_release(struct selection *selection)
{
	map_each(&selection->tasks, slot)
		task_forget(slot->value);
	map_release(&selection->tasks);
	map_release(&selection->open);
}
