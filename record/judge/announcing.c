// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/judge/announcing.h"

#include "base/alloc.h"

/* The events are copies, or NULL. */
struct unannounced_task {
	struct event *description, *title, *descriptors;
	bool is_announced, has_ended;
};

static void task_free(struct unannounced_task *task)
{
	if (!task)
		return;
	event_free(task->description);
	event_free(task->title);
	event_free(task->descriptors);
	free(task);
}

static void copy_write(const struct announcing *announcing, struct event *copy,
		       const struct event *moment)
{
	copy->time_ns = moment->time_ns;
	announcing->write(announcing->context, copy);
}

static struct unannounced_task *task_announce(const struct announcing *announcing, u32 key,
					      const struct event *moment)
{
	struct unannounced_task *task = map_get(&announcing->tasks, key);

	if (!task || !task->description || TAKE_LEAVING(task->is_announced, true))
		return task;
	copy_write(announcing, task->description, moment);
	if (task->title)
		copy_write(announcing, task->title, moment);
	return task;
}

static void task_end(struct announcing *announcing, struct unannounced_task *task,
		     const struct event *event)
{
	u32 *oldest = &announcing->ended[announcing->ended_count++ % ENDED_TASKS_KEPT];

	if (TAKE_LEAVING(task->is_announced, false))
		announcing->write(announcing->context, event);
	task->has_ended = true;
	if (*oldest && *oldest != event->task)
		task_free(map_remove(&announcing->tasks, *oldest, NULL));
	*oldest = event->task;
}

static void task_note(struct announcing *announcing, const struct event *event)
{
	struct unannounced_task *task = map_get(&announcing->tasks, event->task);

	if (!task)
		map_add(&announcing->tasks, event->task, task = xcalloc(1, sizeof(*task)));
	if (event->type == EVENT_task_end)
		return task_end(announcing, task, event);
	struct event **slot = event->type == EVENT_task	   ? &task->description
			      : event->type == EVENT_title ? &task->title
							   : &task->descriptors;

	event_free(*slot);
	*slot = event_copy(event);
	if (event->type != EVENT_descriptors && task->is_announced)
		announcing->write(announcing->context, event);
}

static bool is_of_syscall(const struct event *event)
{
	return event->type == EVENT_syscall_enter_args || event->type == EVENT_syscall_enter_full ||
	       event->type == EVENT_syscall_exit;
}

void announcing_add(void *context, const struct event *event)
{
	struct announcing *announcing = context;

	if (event->type == EVENT_task || event->type == EVENT_task_end ||
	    event->type == EVENT_title || event->type == EVENT_descriptors)
		return task_note(announcing, event);
	/* These tell of a request or a connection, and their task is only whichever was running. */
	const bool needs_task = event->type != EVENT_io_done && event->type != EVENT_tcp_outcome;
	struct unannounced_task *task =
		needs_task ? task_announce(announcing, event->task, event) : NULL;

	if (event->type == EVENT_wakeup)
		task_announce(announcing, (u32)EVENT_AS(wakeup, event)->waker, event);
	if (event->type == EVENT_switch_in && EVENT_AS(switch_in, event)->rival)
		task_announce(announcing, (u32)EVENT_AS(switch_in, event)->rival, event);
	if (task && task->descriptors && is_of_syscall(event)) {
		copy_write(announcing, task->descriptors, event);
		event_free(TAKE(task->descriptors));
	}
	announcing->write(announcing->context, event);
	if (task && task->has_ended && TAKE_LEAVING(task->is_announced, false))
		announcing->write(announcing->context,
				  MAKE_EVENT(task_end, event->time_ns, event->cpu, event->task));
}

void announcing_release(struct announcing *announcing)
{
	map_each(&announcing->tasks, slot)
		task_free(slot->value);
	map_release(&announcing->tasks);
}
