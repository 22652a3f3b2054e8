// SPDX-License-Identifier: GPL-2.0-or-later
/* What Parquet's headers need of Thrift's compact protocol. A struct's fields must come in order.
 */
#pragma once

#include <string.h>

#include "base/buffer.h"

enum thrift_type {
	THRIFT_I32 = 5,
	THRIFT_I64 = 6,
	THRIFT_BINARY = 8,
	THRIFT_LIST = 9,
	THRIFT_STRUCT = 12,
};

/* One struct that is being written. */
struct thrift {
	struct buffer *out;
	unsigned last_field;
};

static inline void thrift_field(struct thrift *to, unsigned field, enum thrift_type type)
{
	buffer_add_byte(to->out, (uint8_t)((field - to->last_field) << 4 | type));
	to->last_field = field;
}

/* Nothing that is written is negative, so its zigzag form is its double. */
static inline void thrift_number(struct thrift *to, unsigned field, enum thrift_type type,
				 uint64_t value)
{
	thrift_field(to, field, type);
	buffer_add_varint(to->out, value << 1);
}

static inline void thrift_bytes(struct thrift *to, unsigned field, const void *bytes,
				size_t size_bytes)
{
	thrift_field(to, field, THRIFT_BINARY);
	buffer_add_sized(to->out, bytes, size_bytes);
}

static inline void thrift_string(struct thrift *to, unsigned field, const char *string)
{
	thrift_bytes(to, field, string, strlen(string));
}

/* Its @count elements follow. */
static inline void thrift_list(struct thrift *to, unsigned field, enum thrift_type type,
			       size_t count)
{
	thrift_field(to, field, THRIFT_LIST);
	buffer_add_byte(to->out, (uint8_t)(MIN(count, 15) << 4 | type));
	if (count >= 15)
		buffer_add_varint(to->out, count);
}

static inline struct thrift thrift_struct(struct thrift *to, unsigned field)
{
	thrift_field(to, field, THRIFT_STRUCT);
	return (struct thrift){ to->out };
}

static inline void thrift_end(const struct thrift *to)
{
	buffer_add_byte(to->out, 0);
}
