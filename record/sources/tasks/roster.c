// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/tasks/roster.h"

#include <inttypes.h>

#include "base/units.h"

#define STEM_MIN_WORDS 2
#define STEM_MARK "..."

struct listed_thread {
	u64 pid, tid, ppid;
	struct text *comm, *title, *cgroup;
};

static void thread_free(struct listed_thread *thread)
{
	name_drop(thread->comm);
	name_drop(thread->title);
	name_drop(thread->cgroup);
	free(thread);
}

static bool task_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct roster *roster = context;
	struct event_task *task = (struct event_task *)event;
	struct listed_thread *thread = map_get(&roster->threads, event->task);

	if (task->flags & TASK_OUTSIDE)
		return true;
	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		map_add(&roster->threads, event->task, thread);
	}
	thread->pid = task->pid;
	thread->tid = task->tid;
	name_assign(&thread->comm, task->comm);
	/* The kernel side leaves these out of a mere rename. */
	if (!task->cgroup && !task->ppid) {
		task->ppid = thread->ppid;
		task->cgroup = name_hold(thread->cgroup);
	}
	thread->ppid = task->ppid;
	name_assign(&thread->cgroup, task->cgroup);
	roster->had_any = true;
	return true;
}

static bool end_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct listed_thread *thread =
		map_remove(&((struct roster *)context)->threads, event->task, NULL);

	if (thread)
		thread_free(thread);
	return true;
}

/* The words with which both begin, and then a mark; or NULL if they are too few to say much. */
static struct text *stem_find(const struct text *old, const struct text *new)
{
	size_t length = 0, words = 0;

	for (size_t i = 0; i < MIN(old->length, new->length) && old->bytes[i] == new->bytes[i]; i++)
		if (old->bytes[i] == ' ') {
			length = i + 1;
			words++;
		}
	if (words < STEM_MIN_WORDS)
		return NULL;

	AUTO_FREE char *stem = xasprintf("%.*s" STEM_MARK, (int)length, old->bytes);

	return text_from(old->name.pool, stem);
}

/*
 * A title that keeps changing shows a state, which is seen only now and then and would be wrong
 * most of the time. What stays of it tells the process from its kin.
 */
static bool title_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct event_title *seen = (struct event_title *)event;
	struct listed_thread *thread = map_get(&((struct roster *)context)->threads, event->task);

	if (!thread || !seen->title)
		return true;

	AUTO_NAME struct text *stem =
		thread->title && seen->changes > 1 ? stem_find(thread->title, seen->title) : NULL;

	if (stem)
		name_assign(&seen->title, stem);
	if (seen->title == thread->title)
		return false;
	name_assign(&thread->title, seen->title);
	return true;
}

void roster_attach(struct roster *roster, struct recording *recording)
{
	recording_observe(recording, (struct observer){ EVENT_task, task_observe, roster });
	recording_observe(recording, (struct observer){ EVENT_title, title_observe, roster });
	recording_observe(recording, (struct observer){ EVENT_task_end, end_observe, roster });
}

static void survivors_tell(const struct roster *roster, struct recording *recording)
{
	const struct listed_thread *eldest = NULL;
	u64 count = 0;

	map_each(&roster->threads, slot) {
		const struct listed_thread *thread = slot->value;

		if (thread->pid != thread->tid || !process_is_alive(thread->pid))
			continue;
		count++;
		eldest = eldest && eldest->pid < thread->pid ? eldest : thread;
	}
	if (eldest)
		console_say(
			&recording->console,
			"the command has left %" PRIu64
			" process%s running, as a daemon does, and the recording ended with the command; to record %s: krec -p %" PRIu64
			" --children",
			count, count == 1 ? "" : "es", eldest->comm ? eldest->comm->bytes : "them",
			eldest->pid);
}

void roster_sum_up(const struct roster *roster, struct recording *recording)
{
	const struct scope *scope = &recording->scope;

	if (scope->command && !scope->pids.count && !scope->tids.count && !scope->names.count)
		survivors_tell(roster, recording);
	if (scope->names.count && !roster->had_any && !scope->filter.filter)
		console_say(
			&recording->console,
			"no process matched --comm, so the capture is empty; `ps -eo pid,comm` lists the names");
}

void roster_release(struct roster *roster)
{
	map_each(&roster->threads, slot)
		thread_free(slot->value);
	map_release(&roster->threads);
}
