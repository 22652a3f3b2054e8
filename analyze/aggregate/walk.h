// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows a thread's time to its ends. Each moment is what the thread was doing; each moment of a
 * wait is, in turn, what the waker was doing, or the disk, or whoever had the CPU.
 */
#pragma once

#include "replay/history/history.h"

enum link_type {
	LINK_RUNNING,
	LINK_QUEUED,
	LINK_BLOCKED,
	LINK_REQUEST,
	LINK_RIVAL, /* another task had the CPU */
	LINK_WAKER, /* a timer or an interrupt ended the wait */
	LINK_END, /* the evidence ends; the label says why */
	LINK_QUOTA, /* the thread's cgroup had used up its CPU time */
	LINK_IO_LIMIT, /* io.max held a request back */
	LINK_TAGS, /* the disk had no free request */
	LINK_SCHEDULER, /* a request was queued */
	LINK_MEMORY,
	LINK_NETWORK,
};

struct link_key {
	enum link_type type;
	struct identity *who; /* the thread that it is about, or NULL */
	struct text *label;
};

struct hop {
	struct link_key key;
	const struct activity *activity; /* of a wait or a request; or NULL */
	const struct timeline *timeline; /* of a running thread */
	u32 task; /* the key of `key.who`, or 0 */
};

struct time_range {
	u64 from_ns, to_ns;
};

static inline u64 range_ns(struct time_range range)
{
	return range.to_ns - MIN(range.from_ns, range.to_ns);
}

static inline struct time_range span_range(const struct span *span)
{
	return (struct time_range){ span->start_ns, span->start_ns + span->duration_ns };
}

/* One way from the thread to an end. All but the last hop are waits. */
struct path {
	const struct hop *hops;
	size_t count;
	struct time_range range; /* in which it lies */
	u64 duration_ns;
};

typedef void path_visitor(void *context, const struct path *path);

/* While a span of @capture is being delivered. The paths' durations add up to that of @range. */
void thread_walk(const struct capture *capture, u32 task, struct time_range range,
		 path_visitor *visit, void *context);

/* The same for all of @span. An asynchronous operation is followed to its own requests. */
void span_walk(const struct span *span, path_visitor *visit, void *context);
/* The samples of @timeline within @range. They are borrowed. */
struct activities samples_within(const struct timeline *timeline, struct time_range range);
