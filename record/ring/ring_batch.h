// SPDX-License-Identifier: GPL-2.0-or-later
/* Records in the layout of a ring, on their way from the drain thread to the pipeline. */
#pragma once

#include "base/vec.h"
#include "format/event_types.h"

/* Records of one CPU, in order of time. */
struct ring_batch {
	u16 cpu;
	u32 size_bytes, read_bytes;
	u8 records[] __attribute__((aligned(8)));
};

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
