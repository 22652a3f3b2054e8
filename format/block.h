// SPDX-License-Identifier: GPL-2.0-or-later
/* Events that the writer takes many at a time, without a look at each. */
#pragma once

#include "base/vec.h"
#include "format/event_types.h"

/* Where an event belongs among those of its CPU. The position settles equal times. */
struct event_place {
	u64 time_ns, position;
};

static inline bool place_is_before(struct event_place a, struct event_place b)
{
	return a.time_ns < b.time_ns || (a.time_ns == b.time_ns && a.position < b.position);
}

struct name_list {
	VEC_MEMBERS(struct name *);
};

static inline void name_list_hold(const struct name_list *list)
{
	vec_each(list, name)
		name_hold(*name);
}

/* For one that has been held. Its memory is freed with its owner, on whichever thread. */
static inline void name_list_drop(const struct name_list *list)
{
	vec_each(list, name)
		name_drop(*name);
}

#define BLOCK_MARKS 8

/* How far a block had grown at some point, so that a split need not walk the events before it. */
struct block_mark {
	u32 count, size_bytes;
	u64 last_ns;
};

/* One CPU's events of built-in types, in order of time, with their size in `words` as in a ring. */
struct event_block {
	u16 cpu, mark_count;
	u32 count, size_bytes;
	u64 last_ns;
	u64 position; /* each event's is this plus its offset */
	struct name_list names; /* all that the events refer to */
	struct block_mark marks[BLOCK_MARKS];
	u8 events[] __attribute__((aligned(8)));
};

/* At its present end, if there is room for another. */
static inline void block_mark(struct event_block *block)
{
	if (block->mark_count < BLOCK_MARKS)
		block->marks[block->mark_count++] =
			(struct block_mark){ block->count, block->size_bytes, block->last_ns };
}

/* How many events a block may have, so that one from each of @cpus leaves a chunk half empty. */
static inline u32 block_max_events(u32 cpus)
{
	return MIN(MAX(16384 / cpus, 8), 2048);
}

static inline u64 block_first_ns(const struct event_block *block)
{
	return ((const struct event *)block->events)->time_ns;
}

/* For one that holds no reference to its names, or NULL. */
static inline void block_free(struct event_block *block)
{
	if (block)
		vec_release(&block->names);
	free(block);
}

/* For one that does. */
static inline void block_discard(struct event_block *block)
{
	name_list_drop(&block->names);
	block_free(block);
}

/* Some of a block's events. */
struct block_part {
	struct event_block *block;
	u8 *at, *end;
	u32 count;
	bool is_last; /* whoever has that part frees the block */
};

/* That of its first event. */
static inline struct event_place block_part_place(const struct block_part *part)
{
	return (struct event_place){ ((const struct event *)part->at)->time_ns,
				     part->block->position +
					     (u64)(part->at - part->block->events) };
}
