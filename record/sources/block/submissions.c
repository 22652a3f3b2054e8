// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/block/submissions.h"

#include <inttypes.h>

#define SUBMISSIONS_MAX 65536

static void submission_clear(struct submissions *submissions, struct submission *submission)
{
	if (submission->key)
		map_remove(&submissions->by_key, submission->key, submission);
	name_drop(submission->path);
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

static bool submit_observe(void *context, struct pipeline *pipeline, struct event *event)
{
	struct submissions *submissions = context;
	const struct event_io_submit *submit = EVENT_AS(io_submit, event);
	struct submission *slot = &submissions->ring[submissions->next++ % SUBMISSIONS_MAX];

	submission_clear(submissions, slot);
	*slot = (struct submission){ submit->submission,
				     submit_path(submit, pipeline_names(pipeline)),
				     name_hold(submit->stack) };
	map_add(&submissions->by_key, slot->key, slot);
	return false;
}

static bool issue_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	const struct submissions *submissions = context;
	struct event_io_issue *issue = (struct event_io_issue *)event;
	const struct submission *submission = map_get(&submissions->by_key, issue->submission);

	if (submission) {
		issue->path = name_hold(submission->path);
		issue->stack = name_hold(submission->stack);
	}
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
