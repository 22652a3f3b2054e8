// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/block/submissions.h"

#include <string.h>

#include <inttypes.h>

#define SUBMISSIONS_MAX 65536

static void submission_clear(struct submissions *submissions, struct submission *submission)
{
	if (submission->key)
		map_remove(&submissions->by_key, submission->key, submission);
	name_drop(submission->path);
	name_drop(submission->cgroup);
	name_drop(submission->dirtier);
	name_drop(submission->stack);
}

/* A new reference. A file's name can have left the kernel's cache while its data is still there. */
static struct text *submit_path(const struct event_io_submit *submit, struct names *names)
{
	if (submit->path || !submit->inode)
		return name_hold(submit->path);

	AUTO_FREE char *name =
		xasprintf("[inode %" PRIu64 " on %" PRIu64 ":%" PRIu64 "]", submit->inode,
			  DEVICE_MAJOR(submit->filesystem), DEVICE_MINOR(submit->filesystem));

	return text_from(names, name);
}

static bool is_throttles_worker(const struct stack *stack)
{
	for (u32 i = 0; stack && i < stack->count && object_in_kernel(stack->frames[i]->object);
	     i++)
		if (stack->frames[i]->symbol &&
		    !strcmp(stack->frames[i]->symbol->bytes, "blk_throtl_dispatch_work_fn"))
			return true;
	return false;
}

static bool submit_observe(void *context, struct pipeline *pipeline, struct event *event)
{
	struct submissions *submissions = context;
	const struct event_io_submit *submit = EVENT_AS(io_submit, event);
	struct submission *slot = &submissions->ring[submissions->next++ % SUBMISSIONS_MAX];

	submission_clear(submissions, slot);
	*slot = (struct submission){ submit->submission,
				     submit_path(submit, pipeline_names(pipeline)),
				     name_hold(submit->cgroup),
				     name_hold(submit->dirtier),
				     name_hold(submit->stack),
				     submit->dirtier_process,
				     submit->dirtier_pid,
				     submit->dirtier_tid,
				     is_throttles_worker(submit->stack) };
	if (slot->was_throttled)
		submissions->saw_throttling = true;
	map_add(&submissions->by_key, slot->key, slot);
	return false;
}

static bool issue_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	const struct submissions *submissions = context;
	struct event_io_issue *issue = (struct event_io_issue *)event;
	const struct submission *submission = map_get(&submissions->by_key, issue->submission);

	if (!submission)
		return true;
	issue->path = name_hold(submission->path);
	issue->stack = name_hold(submission->stack);
	issue->cgroup = name_hold(submission->cgroup);
	issue->dirtier = name_hold(submission->dirtier);
	issue->dirtier_process = submission->dirtier_process;
	issue->dirtier_pid = submission->dirtier_pid;
	issue->dirtier_tid = submission->dirtier_tid;
	if (submission->was_throttled && !(issue->flags & IO_STACKED) && issue->op != IO_FLUSH)
		issue->flags |= IO_THROTTLED;
	return true;
}

void submissions_observe(struct submissions *submissions, struct recording *recording)
{
	submissions->ring = xcalloc(SUBMISSIONS_MAX, sizeof(*submissions->ring));
	recording_observe(recording,
			  (struct observer){ EVENT_io_submit, submit_observe, submissions });
	recording_observe(recording,
			  (struct observer){ EVENT_io_issue, issue_observe, submissions });
}

void submissions_release(struct submissions *submissions)
{
	for (size_t i = 0; i < MIN(submissions->next, SUBMISSIONS_MAX); i++)
		submission_clear(submissions, &submissions->ring[i]);
	map_release(&submissions->by_key);
	free(submissions->ring);
}
