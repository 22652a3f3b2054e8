// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/io/awaited.h"

#include "base/units.h"

/* A wake-up that comes later than this after a completion is not its work. */
#define WAKE_WITHIN_NS NS_PER_MS

void awaited_complete(struct replay *replay, const struct event *done, u64 id, u32 submitter,
		      u64 made_ns)
{
	const struct completion completion = { id, made_ns, done->time_ns };
	struct task *task = submitter ? replay_find_task(replay, submitter) : NULL;

	if (task)
		task->io.completed = completion;
	if (done->cpu == CPU_NONE)
		return;
	vec_extend(&replay->completions, (size_t)done->cpu + 1);
	replay->completions.items[done->cpu] = completion;
}

static u64 completed_since(const struct completion *completion, u64 start_ns)
{
	return completion->end_ns >= start_ns ? completion->request : 0;
}

/* The request that has just completed on the waker's CPU, or 0. */
static u64 just_completed(const struct replay *replay, const struct event *wakeup, u64 start_ns)
{
	if (wakeup->cpu >= replay->completions.count)
		return 0;
	return completed_since(
		&replay->completions.items[wakeup->cpu],
		MAX(start_ns, wakeup->time_ns - MIN(wakeup->time_ns, WAKE_WITHIN_NS)));
}

static u64 request_behind(const struct replay *replay, const struct task *task,
			  const struct wait *wait, const struct event_wakeup *wakeup)
{
	u64 latest = just_completed(replay, &wakeup->head, wait->start_ns);
	u64 own = completed_since(&task->io.completed, wait->start_ns);
	const struct task *waker = replay_find_task(replay, (u32)wakeup->waker);

	/* It need not be the thread's own: a page that is being read has many waiters. */
	if (wakeup->context != CONTEXT_TASK)
		return wait->iowait || latest == own ? latest : 0;
	if (!waker || !(waker->who->flags & TASK_KERNEL))
		return 0;
	/* A worker finishes what a completion began, as for an unwritten extent. */
	if (wait->iowait && own)
		return own;
	/* A journal thread passes on what it was waiting for itself. */
	return wait->state == THREAD_DISK ? completed_since(&waker->io.woken_by, wait->start_ns)
					  : 0;
}

u64 awaited_by_wait(struct replay *replay, struct task *task, const struct wait *wait,
		    const struct event_wakeup *wakeup)
{
	struct task_io *io = &task->io;

	io->woken_by = (struct completion){ request_behind(replay, task, wait, wakeup),
					    wait->start_ns, wakeup->head.time_ns };
	if (io->woken_by.request)
		io->waits[io->wait_count++ % ARRAY_SIZE(io->waits)] = io->woken_by;
	return io->woken_by.request;
}

u64 awaited_since(const struct replay *replay, const struct task *task, u64 start_ns)
{
	u64 request = 0, longest_ns = 0;

	/* Without waits to go by, one that it both made and saw complete is the nearest thing. */
	if (!(replay->capture->sources & SOURCE_BIT(sched)))
		return task->io.completed.start_ns >= start_ns ? task->io.completed.request : 0;
	for (size_t i = 0; i < ARRAY_SIZE(task->io.waits); i++) {
		const struct completion *wait = &task->io.waits[i];

		if (wait->start_ns >= start_ns && wait->end_ns - wait->start_ns > longest_ns) {
			request = wait->request;
			longest_ns = wait->end_ns - wait->start_ns;
		}
	}
	return request;
}
