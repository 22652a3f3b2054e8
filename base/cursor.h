// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The one bounds-checked way to read untrusted bytes. A read past the end yields zeros and sets
 * `failed` for good, so a parser checks once, after a group of reads.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size_bytes)
{
	return (struct cursor){ data, size_bytes ? (const uint8_t *)data + size_bytes : data,
				false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
	if (LIKELY(cursor->at < cursor->end))
		return *cursor->at++;
	cursor->failed = true;
	return 0;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = cursor_byte(cursor);

	if (LIKELY(value < 0x80))
		return value;
	value &= 0x7f;
	for (unsigned shift = 7; shift < 64; shift += 7) {
		uint8_t byte = cursor_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80 && (shift < 63 || byte < 2))
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

/* A varint that must not exceed @limit. */
static inline uint64_t cursor_bounded(struct cursor *cursor, uint64_t limit)
{
	uint64_t value = cursor_varint(cursor);

	if (value <= limit)
		return value;
	cursor_fail(cursor);
	return 0;
}

/* A little-endian integer of up to 8 bytes. */
static inline uint64_t cursor_fixed(struct cursor *cursor, unsigned size_bytes)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < size_bytes; i++)
		value |= (uint64_t)cursor_byte(cursor) << (8 * i);
	return value;
}

/* The next @size_bytes as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size_bytes)
{
	if (size_bytes > cursor_left(cursor)) {
		cursor_fail(cursor);
		return *cursor;
	}
	struct cursor part = cursor_over(cursor->at, size_bytes);

	cursor->at = part.end;
	return part;
}

/* What buffer_add_sized() wrote. */
static inline struct cursor cursor_sized(struct cursor *cursor)
{
	return cursor_take(cursor, cursor_varint(cursor));
}
