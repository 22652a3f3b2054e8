// SPDX-License-Identifier: GPL-2.0-or-later
/* The two wire types of Protocol Buffers that the exports need. */
#pragma once

#include "base/buffer.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2,
};

static inline void proto_number(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_add_varint(out, field << 3 | WIRE_VARINT);
	buffer_add_varint(out, value);
}

static inline void proto_string(struct buffer *out, unsigned field, const char *string)
{
	buffer_add_varint(out, field << 3 | WIRE_SIZED);
	buffer_add_sized(out, string, strlen(string));
}

/* Moves @inner, a message or a string, into @out, and leaves it empty for the next. */
static inline void proto_nest(struct buffer *out, unsigned field, struct buffer *inner)
{
	buffer_add_varint(out, field << 3 | WIRE_SIZED);
	buffer_add_sized(out, buffer_string(inner), inner->count);
	inner->count = 0;
}
