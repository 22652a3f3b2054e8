// SPDX-License-Identifier: GPL-2.0-or-later
/* Bytes or text being built. All zeros is an empty buffer. */
#pragma once

#include "base/vec.h"

#define VARINT_MAX_BYTES 10

struct buffer {
	VEC_MEMBERS(uint8_t);
};

#define AUTO_BUFFER AUTO_VEC

void buffer_add(struct buffer *buffer, const void *data, size_t size_bytes);
void buffer_add_string(struct buffer *buffer, const char *string);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends them in double quotes, with a backslash before any of their own. */
void buffer_add_quoted(struct buffer *out, const char *bytes, size_t length);
/* Appends @word so that a shell would read it back. */
void buffer_add_shell_word(struct buffer *out, const char *word);

/* The contents with a NUL after them, valid until the buffer next changes. */
char *buffer_string(struct buffer *buffer);

static inline void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
	vec_push(buffer, byte);
}

/* LEB128: seven bits to a byte, the lowest first. */
static inline void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
	vec_reserve(buffer, buffer->count + VARINT_MAX_BYTES);
	uint8_t *start = buffer->items, *at = start + buffer->count;

	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	buffer->count = (size_t)(at - start);
}

/* A varint length, then the bytes. */
void buffer_add_sized(struct buffer *buffer, const void *data, size_t size_bytes);
