// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"

#include <stdarg.h>

void buffer_add(struct buffer *buffer, const void *data, size_t size_bytes)
{
	if (!size_bytes)
		return;
	vec_reserve(buffer, buffer->count + size_bytes);
	memcpy(buffer->items + buffer->count, data, size_bytes);
	buffer->count += size_bytes;
}

void buffer_add_string(struct buffer *buffer, const char *string)
{
	buffer_add(buffer, string, strlen(string));
}

void buffer_add_sized(struct buffer *buffer, const void *data, size_t size_bytes)
{
	buffer_add_varint(buffer, size_bytes);
	buffer_add(buffer, data, size_bytes);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 64;;) {
		va_list arguments;

		vec_reserve(buffer, buffer->count + room);
		room = buffer->capacity - buffer->count;
		va_start(arguments, format);
		int length =
			vsnprintf((char *)buffer->items + buffer->count, room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->count += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

char *buffer_string(struct buffer *buffer)
{
	vec_reserve(buffer, buffer->count + 1);
	buffer->items[buffer->count] = 0;
	return (char *)buffer->items;
}

void buffer_add_shell_word(struct buffer *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./,:@%";

	if (*word && !word[strspn(word, plain)]) {
		buffer_add_string(out, word);
		return;
	}
	buffer_add_byte(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			buffer_add_string(out, "'\\''");
		else
			buffer_add_byte(out, (uint8_t)*word);
	buffer_add_byte(out, '\'');
}

void buffer_add_quoted(struct buffer *out, const char *bytes, size_t length)
{
	buffer_add_byte(out, '"');
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '"')
			buffer_add_byte(out, '\\');
		buffer_add_byte(out, (uint8_t)bytes[i]);
	}
	buffer_add_byte(out, '"');
}
