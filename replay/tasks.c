// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/tasks.h"

#include "base/units.h"

/* An ended task is kept for a while, since block I/O that it queued can still be issued. */
#define GRACE_NS (60 * NS_PER_S)
#define GRACE_MAX_TASKS 32768

static struct identity *identity_new(void)
{
	struct identity *identity = xcalloc(1, sizeof(*identity));

	return identity_hold(identity);
}

struct task *tasks_add(struct replay *replay, u32 key)
{
	struct task *task = xcalloc(1, sizeof(*task) + replay->task_bytes);

	task->key = key;
	task->who = identity_new();
	map_add(&replay->tasks, key, task);
	return task;
}

/*
 * The attributes of @task, to be changed by @event. Open spans keep those with which they opened.
 * Those that are clipped open where they are clipped, which is also all that a seek to that point
 * could know.
 */
static struct identity *identity_revise(const struct replay *replay, struct task *task,
					const struct event *event)
{
	struct identity *old = task->who;

	if (!old->known || old->references == 1 || event->time_ns <= replay->floor_ns)
		return old;
	task->who = xmemdup(old, sizeof(*old));
	task->who->references = 1;
	name_hold(old->comm);
	name_hold(old->cgroup);
	name_hold(old->title);
	identity_drop(old);
	return task->who;
}

void tasks_entitle(void *self, struct task *task, const struct event *event)
{
	struct identity *who = identity_revise(self, task, event);

	name_assign(&who->title, EVENT_AS(title, event)->title);
}

void tasks_describe(void *self, struct task *task, const struct event *event)
{
	const struct event_task *described = EVENT_AS(task, event);
	struct identity *who = identity_revise(self, task, event);

	who->known = true;
	who->flags = described->flags;
	who->process = described->process;
	who->pid = described->pid;
	who->tid = described->tid;
	who->ppid = described->ppid;
	name_assign(&who->comm, described->comm);
	name_assign(&who->cgroup, described->cgroup);
}

static void task_cut(struct replay *replay, struct task *task)
{
	vec_each(&replay->stages, stage)
		if ((*stage)->module->cut_task)
			(*stage)->module->cut_task(*stage, task);
}

static void task_free(struct replay *replay, struct task *task)
{
	vec_each(&replay->stages, stage)
		if ((*stage)->module->free_task)
			(*stage)->module->free_task(*stage, task);
	/* It may have ended before the first segment that was read. */
	replay->capture->needs_past |= task->key && !task->who->known;
	identity_drop(task->who);
	free(task);
}

static void ended_forget(struct replay *replay)
{
	for (; replay->first_ended < replay->ended.count; replay->first_ended++) {
		const struct ended_task *oldest = &replay->ended.items[replay->first_ended];

		if (replay->ended.count - replay->first_ended < GRACE_MAX_TASKS &&
		    replay->now_ns - oldest->time_ns < GRACE_NS)
			break;

		struct task *task = replay_find_task(replay, oldest->key);

		task_cut(replay, task);
		map_remove(&replay->tasks, oldest->key, task);
		task_free(replay, task);
		replay->last_task = NULL;
	}
	if (replay->first_ended >= GRACE_MAX_TASKS) {
		replay->ended.count -= replay->first_ended;
		memmove(replay->ended.items, replay->ended.items + replay->first_ended,
			replay->ended.count * sizeof(*replay->ended.items));
		replay->first_ended = 0;
	}
}

void tasks_end(void *self, struct task *task, const struct event *event UNUSED)
{
	struct replay *replay = self;

	task_cut(replay, task);
	if (task->ended_ns)
		return;
	task->ended_ns = replay->now_ns ?: 1;
	vec_push(&replay->ended, (struct ended_task){ task->key, replay->now_ns });
	ended_forget(replay);
}

static int task_order(const void *a, const void *b)
{
	return COMPARE((*(struct task *const *)a)->key, (*(struct task *const *)b)->key);
}

struct task_list replay_list_tasks(const struct replay *replay)
{
	struct task_list tasks = { 0 };

	map_each(&replay->tasks, slot)
		vec_push(&tasks, slot->value);
	vec_sort(&tasks, task_order);
	return tasks;
}

void tasks_cut(struct replay *replay)
{
	AUTO_VEC struct task_list tasks = replay_list_tasks(replay);

	vec_each(&tasks, task)
		task_cut(replay, *task);
}

void tasks_release(struct replay *replay)
{
	map_each(&replay->tasks, slot)
		task_free(replay, slot->value);
	map_release(&replay->tasks);
	vec_release(&replay->ended);
}
