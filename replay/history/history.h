// SPDX-License-Identifier: GPL-2.0-or-later
/* What each thread, CPU and submitter of I/O has lately been doing: what a chain is followed
 * through. */
#pragma once

#include "replay/kinds/io/request.h"
#include "replay/spans/capture.h"
#include "replay/spans/span.h"

enum activity_type {
	ACTIVITY_RUNNING,
	ACTIVITY_QUEUED,
	ACTIVITY_BLOCKED,
	ACTIVITY_REQUEST,
	ACTIVITY_SAMPLE,
	ACTIVITY_MEMORY, /* reclaim, compaction or a fault */
	ACTIVITY_RESEND, /* the time until a lost packet was sent again */
};

struct activity {
	u64 start_ns, end_ns;
	/* In words: the wait, the quota, the request, or a sample's function. Held; may be NULL. */
	struct text *label;
	struct text *waker; /* held; the name of whatever ended a wait, or NULL if nothing did */
	struct text *
		subject; /* held, or NULL: the lock, the sender of a stop, the disk or the server */
	struct stack *stack; /* held, or NULL */
	struct holds *holds; /* of a request, which then starts with the first; owned, or NULL */
	u32 task; /* a wait's waker or rival, if that was a task; on a CPU, the task that ran */
	u32 submitter; /* of the request that a wait was for, or 0 */
	u16 cpu; /* that a queued thread got in the end */
	u8 type;
	u8 awaited; /* enum awaited */
	u8 obstacle; /* enum obstacle */
	bool hidden; /* lost events may hide part of it */
};

/* In order of their ends. */
struct activities {
	VEC_MEMBERS(struct activity);
	u64 forgotten_ns; /* what ended before this has been dropped, to bound memory */
};

struct timeline {
	struct activities states, requests, samples, memory;
	u64 sample_period_ns; /* of the latest sample */
	u64 switched_in_ns;
	u16 switched_in_cpu;
};

/* A thread, as far as the replay has come. */
struct thread_history {
	u32 key; /* 0 for one that is not known */
	struct identity *who;
	const struct timeline *timeline;
	u64 running_since_ns; /* if it is on a CPU, which is not in its timeline yet; or UINT64_MAX
			       */
};

/* These need `history` in the request, and hold while a span of @capture is being delivered. */
struct thread_history history_of_thread(const struct capture *capture, u32 key);
const struct activities *history_of_cpu(const struct capture *capture, u16 cpu);
/* The requests that served an asynchronous file operation. */
const struct activities *history_of_operation(const struct capture *capture, u64 key);
/* The retransmits of all threads. */
const struct activities *history_of_resends(const struct capture *capture);

/* The index of the first activity that ends after @time_ns. */
size_t activities_after(const struct activities *activities, u64 time_ns);
