// SPDX-License-Identifier: GPL-2.0-or-later
/* What each thread, CPU and submitter of I/O has lately been doing: what a chain is followed
 * through. */
#pragma once

#include "replay/module.h"

enum activity_type {
	ACTIVITY_RUNNING,
	ACTIVITY_QUEUED,
	ACTIVITY_BLOCKED,
	ACTIVITY_REQUEST,
	ACTIVITY_SAMPLE,
};

struct activity {
	u64 start_ns, end_ns;
	/* What it was, in words: the wait, the request, or a sample's function. Held; may be NULL.
	 */
	struct text *label;
	struct text *waker; /* held; the name of whatever ended a wait, or NULL if nothing did */
	u32 task; /* a wait's waker, if that was a task; on a CPU, the task that ran */
	u32 submitter; /* of the request that a wait was for, or 0 */
	u16 cpu; /* that a queued thread got in the end */
	u8 type;
	bool hidden; /* lost events may hide part of it */
};

/* In order of their ends. */
struct activities {
	VEC_MEMBERS(struct activity);
	u64 forgotten_ns; /* what ended before this has been dropped, to bound memory */
};

struct timeline {
	struct activities states, requests, samples;
	u64 switched_in_ns;
	u16 switched_in_cpu;
};

/* The context of a pass whose listener is history_listener starts with this. */
struct history {
	struct stage *stage; /* while a capture is replayed */
	VEC(struct activities) cpus;
	size_t size; /* in activities, of all timelines */
	struct recent_request {
		u64 id;
		u32 submitter;
	} recent[256];
	size_t recent_count;
};

extern const struct replay_module history_listener;

static inline struct timeline *history_of(const struct history *history, struct task *task)
{
	return task_state(history->stage, task);
}

/* The index of the first activity that ends after @time_ns. */
size_t activities_after(const struct activities *activities, u64 time_ns);
