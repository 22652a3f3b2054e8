// SPDX-License-Identifier: GPL-2.0-or-later
/* One slice of a capture, replayed on any thread into a part of a pass's aggregate. */
#pragma once

#include <stdatomic.h>

#include "analyze/query/pass.h"
#include "replay/slice.h"

struct job {
	const struct input *input;
	struct slice slice;
	struct slice_result result;
	atomic_bool cancelled;

	/* Private. */
	const struct pass *pass;
	struct replay_request request;
	struct replay_tables tables;
	struct selector selector;
	struct total left_out[DEFAULT_FILTER_COUNT];
	struct capture model;
	void *part;
	int fd;
	bool stopped;
};

/* It takes over @fd, which may be -1: the result is then not sound. It borrows the schema. */
struct job *job_new(const struct analysis *analysis, const struct pass *pass,
		    const struct input *input, int fd, const struct slice *slice);
void job_run(void *argument);

/* Adds what it found to the pass's aggregate, and to @journal. */
void job_merge(struct job *job, struct analysis *analysis, struct journal *journal);
void job_free(struct job *job);
