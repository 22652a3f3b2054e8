// SPDX-License-Identifier: GPL-2.0-or-later
/* Records in the layout of a ring, on their way from the drain thread to the pipeline. */
#pragma once

#include "format/block.h"

/* A record that the pipeline must see. Its size is in `words`. */
struct placed_record {
	u32 offset; /* of the event in the batch's block that came after it */
	u32 named_cells; /* a bit for each that already has its name */
	struct event event;
};

static inline u32 placed_record_bytes(const struct placed_record *record)
{
	return offsetof(struct placed_record, event) + record->event.words * 8U;
}

/* What one CPU recorded in a range of time. Each of the two parts is in order of time. */
struct ring_batch {
	struct event_block *block; /* the plain events, or NULL */
	struct name_list names; /* of the records; these and the block's are only borrowed */
	u64 position; /* the pipeline's */
	struct ring_batch *next_spent; /* the drain's */
	u16 cpu;
	bool is_foreseen; /* the pipeline has looked ahead at its stacks */
	u32 size_bytes, read_bytes;
	u8 records[] __attribute__((aligned(8))); /* each a struct placed_record */
};

static inline size_t ring_batch_bytes(const struct ring_batch *batch)
{
	return batch->size_bytes + (batch->block ? batch->block->size_bytes : 0);
}

/* For one that holds no reference to its names. */
void ring_batch_free(struct ring_batch *batch);

struct ring_batches {
	VEC_MEMBERS(struct ring_batch *);
};

/*
 * An event that the recorder makes on a thread that does not own the pool of names. Its text
 * fields hold C strings, through NOTE_TEXT(), or NULL. It has no stacks.
 */
#define NOTE(name, ...) MAKE_EVENT(name, 0, CPU_NONE, 0, __VA_ARGS__)
#define NOTE_TEXT(string) ((struct text *)(string))

struct ring_batch *ring_batch_of_note(const struct event *note, u64 time_ns);
