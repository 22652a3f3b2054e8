// SPDX-License-Identifier: GPL-2.0-or-later
/* A heap that merges sorted streams by time, and equal times by each stream's rank. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct merge_head {
	uint64_t time; /* of the stream's next item */
	uint32_t rank;
	void *stream;
};

/* Push the heads, then call merge_start(). The first item is always the next stream to read. */
struct merge {
	VEC_MEMBERS(struct merge_head);
};

static inline bool merge_before(const struct merge_head *a, const struct merge_head *b)
{
	return a->time < b->time || (a->time == b->time && a->rank < b->rank);
}

static inline void merge_sink(struct merge *merge, size_t at)
{
	struct merge_head *heads = merge->items, moving = heads[at];

	for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
		if (child + 1 < merge->count && merge_before(&heads[child + 1], &heads[child]))
			child++;
		if (!merge_before(&heads[child], &moving))
			break;
		heads[at] = heads[child];
	}
	heads[at] = moving;
}

static inline void merge_start(struct merge *merge)
{
	for (size_t at = merge->count / 2; at--;)
		merge_sink(merge, at);
}

/* The first stream may be read, without a look at the others, while its times are below this. */
static inline uint64_t merge_limit(const struct merge *merge)
{
	uint64_t limit = UINT64_MAX;

	for (size_t i = 1; i < merge->count && i < 3; i++)
		limit = MIN(limit, merge->items[i].time);
	return limit;
}

/* The first stream has moved on to @time. */
static inline void merge_advance(struct merge *merge, uint64_t time)
{
	merge->items[0].time = time;
	merge_sink(merge, 0);
}

/* The first stream has ended. */
static inline void merge_drop(struct merge *merge)
{
	merge->items[0] = merge->items[--merge->count];
	merge_sink(merge, 0);
}
