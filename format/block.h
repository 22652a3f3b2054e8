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

/* For one that has been held. */
static inline void name_list_release(struct name_list *list)
{
	vec_each(list, name)
		name_drop(*name);
	vec_release(list);
}

/* One CPU's events of built-in types, in order of time, with their size in `words` as in a ring. */
struct event_block {
	u16 cpu;
	u32 count, size_bytes;
	u64 last_ns;
	u64 position; /* each event's is this plus its offset */
	struct name_list names; /* all that the events refer to */
	u8 events[] __attribute__((aligned(8)));
};

/* How many events a block may have, so that one from each of @cpus leaves a chunk half empty. */
static inline u32 block_max_events(u32 cpus)
{
	return MIN(MAX(16384 / cpus, 8), 2048);
}

static inline u64 block_first_ns(const struct event_block *block)
{
	return ((const struct event *)block->events)->time_ns;
}

/* For one that holds a reference to each of its names. */
static inline void block_free(struct event_block *block)
{
	name_list_release(&block->names);
	free(block);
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
