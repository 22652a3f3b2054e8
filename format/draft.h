// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A chunk before it is encoded. The writer's thread gathers it, another may encode it, and the
 * first then frees it. Each name in it has been defined, and keeps its id until then.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "format/block.h"
#include "format/chunk.h"

/* An event that was given by itself. It comes before a block's event of the same place. */
struct single {
	u64 position;
	u32 offset; /* in `copies` */
	u16 cpu;
};

struct block_parts {
	VEC_MEMBERS(struct block_part);
};

struct draft {
	struct chunk_header header;
	struct buffer definitions;
	VEC(struct single) singles; /* each CPU's in order */
	struct buffer copies; /* of their events, with the size in `words` */
	struct block_parts parts;
	struct map extended_types;
	size_t extended_bytes; /* the most that extended events and their types can take */
	/* From the encoder: copies of the state events that no later one replaces, in order. */
	struct buffer state_changes;
};

void draft_add(struct draft *draft, const struct event *event, u64 position);

/* Whether it has as many extended events, or types of them, as a chunk should hold. */
bool draft_is_crowded(const struct draft *draft);

/* Moves the events of @open that come before @end into the draft. Returns how many. A block
 * that is used up becomes the draft's, and drops its names. */
u32 draft_take_blocks(struct draft *draft, struct block_parts *open, struct event_place end);

/*
 * Frees all but the state changes, on any thread. Earlier drafts must have been encoded, since they
 * may have parts of its blocks.
 */
void draft_shed(struct draft *draft);
void draft_free(struct draft *draft);
