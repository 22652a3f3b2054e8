// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers a chunk's events by CPU and by column, and lays out its payload. */
#pragma once

#include "base/map.h"
#include "format/chunk.h"
#include "format/definitions.h"
#include "format/event_types.h"
#include "format/packed.h"

#define ENCODER_ROOM_EVENTS 128
#define ENCODER_EXTENDED_MAX_BYTES (2U << 20)

struct run;
struct extended_type;

/* All zeros is an empty one. */
struct encoder {
	struct defined defined;
	VEC(struct run *) runs; /* by CPU, after that of CPU_NONE */
	VEC(struct extended_type *) extended; /* of the open chunk, in the order of their tags */
	struct map extended_by_info;
	size_t extended_bytes;
	u32 events;
	u64 base_ns; /* no event is earlier; set it while there are none */
};

/* Each CPU's events come in order of time. */
void encoder_add(struct encoder *encoder, const struct event *event);

/*
 * After an event of their CPU: adds as many of @packed as come cheaply, up to @max_count, and
 * returns how many. Those that are PACKED_MARKED are listed in @marked, which has room for
 * ENCODER_ROOM_EVENTS and a NULL.
 */
u32 encoder_add_packed(struct encoder *encoder, struct packed_events *packed, u32 max_count,
		       struct event **marked);

/* Whether the chunk has as many extended events, or types of them, as it should hold. */
static inline bool encoder_is_crowded(const struct encoder *encoder)
{
	return encoder->extended_bytes >= ENCODER_EXTENDED_MAX_BYTES;
}

/* Moves the events and new definitions into @out. It lists the types in use, or @all_types. */
void encoder_close(struct encoder *encoder, bool all_types, struct payload *out);

void encoder_release(struct encoder *encoder);
