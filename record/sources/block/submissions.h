// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A request's stack and file are recorded when it is made, which can be long before its issue.
 * This holds them in between, so that the capture has one event that says all about a request.
 */
#pragma once

#include "record/sources/recording.h"
#include <stdatomic.h>

struct submission {
	u64 key;
	struct text *path, *cgroup, *dirtier;
	struct stack *stack;
	u64 dirtier_process, dirtier_pid, dirtier_tid;
	bool was_throttled; /* the worker that releases throttled bios made it */
};

/* All zeros is an empty one. Nothing says when an entry is used up, so the oldest gives way. */
struct submissions {
	struct submission *ring;
	size_t next;
	struct map by_key;
	atomic_bool saw_throttling; /* the main thread reads this too */
};

void submissions_observe(struct submissions *submissions, struct recording *recording);
void submissions_release(struct submissions *submissions);
