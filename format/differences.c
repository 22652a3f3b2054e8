// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/differences.h"

#include <zstd.h>

#include "format/chunk.h"

#define MARK "\x80"
#define MARK_BYTES 2 /* with its NUL */
/* In a shorter column, the gain is not worth a feature that earlier readers lack. */
#define LEAST_COUNT 1024
#define TRIAL_COUNT 4096
#define LEAST_GAIN_BYTES 128

/* Writes the first @count values of @column so. Returns the bytes that they had there. */
static size_t steps_write(const struct buffer *column, size_t count, struct buffer *out)
{
	struct cursor values = cursor_over(column->items, column->count);

	out->count = 0;
	buffer_add(out, MARK, MARK_BYTES);
	for (uint64_t last = 0; count--;) {
		const uint64_t value = cursor_varint(&values);

		buffer_add_varint(out, zigzag_encode(value - TAKE_LEAVING(last, value)));
	}
	return column->count - cursor_left(&values);
}

static size_t compressed_bytes(const void *data, size_t size_bytes)
{
	AUTO_FREE void *room = xmalloc(ZSTD_compressBound(size_bytes));

	return ZSTD_compress(room, ZSTD_compressBound(size_bytes), data, size_bytes, 1);
}

bool differences_apply(struct buffer *column, size_t count)
{
	AUTO_BUFFER struct buffer steps = { 0 };

	if (count < LEAST_COUNT || column->count < count + count / 4)
		return false;
	const size_t tried_bytes = steps_write(column, MIN(count, TRIAL_COUNT), &steps);

	if (steps.count >= tried_bytes ||
	    compressed_bytes(steps.items, steps.count) + LEAST_GAIN_BYTES >=
		    compressed_bytes(column->items, tried_bytes) * 7 / 8)
		return false;
	steps_write(column, count, &steps);
	/* The encoder has counted on the column's length. */
	if (steps.count > column->count)
		return false;
	steps = TAKE_LEAVING(*column, steps);
	return true;
}

bool differences_begin(struct cursor *column)
{
	if (cursor_left(column) < MARK_BYTES || memcmp(column->at, MARK, MARK_BYTES) != 0)
		return false;
	cursor_take(column, MARK_BYTES);
	return true;
}
