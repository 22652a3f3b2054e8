// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/escape.h"

#include <wchar.h>

/* The length of the valid UTF-8 sequence at @at, or 0. */
static size_t utf8_decode(const char *at, size_t left, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t first = (uint8_t)*at;
	size_t length = first < 0xc0 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;

	*code = first;
	if (first < 0x80)
		return 1;
	if (!length || length > left || first > 0xf4)
		return 0;
	*code &= 0xffU >> (length + 1);
	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | ((uint8_t)at[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Controls; separators of lines and marks of direction; and what XML does not allow. */
static bool is_unsafe(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
	       code == 0xfffe || code == 0xffff;
}

/* How many bytes from the start need no thought in any output. */
static size_t plain_length(const char *bytes, size_t length)
{
	size_t i = 0;

	while (i < length && bytes[i] >= ' ' && bytes[i] <= '~' && bytes[i] != '"' &&
	       bytes[i] != '\\')
		i++;
	return i;
}

static void escape(struct buffer *out, const char *at, size_t left, bool json)
{
	while (left) {
		size_t length = plain_length(at, left);
		uint32_t code = 'a';

		if (!length)
			length = utf8_decode(at, left, &code);
		if (!length || (!json && is_unsafe(code))) {
			buffer_printf(out, json ? "\\\\x%02x" : "\\x%02x", (uint8_t)*at);
			length = 1;
		} else if (json && is_unsafe(code)) {
			buffer_printf(out, "\\u%04x", code);
		} else {
			if (json && (code == '"' || code == '\\'))
				buffer_add_byte(out, '\\');
			buffer_add(out, at, length);
		}
		at += length;
		left -= length;
	}
}

void escape_text(struct buffer *out, const char *bytes, size_t length)
{
	escape(out, bytes, length, false);
}

void escape_json(struct buffer *out, const char *bytes, size_t length)
{
	buffer_add_byte(out, '"');
	escape(out, bytes, length, true);
	buffer_add_byte(out, '"');
}

void escape_csv(struct buffer *out, const char *bytes, size_t length)
{
	AUTO_BUFFER struct buffer cell = { 0 };

	escape_text(&cell, bytes, length);

	const char *text = buffer_string(&cell);
	char first = text[strspn(text, " ")];
	/* Some spreadsheets split at semicolons. An empty cell is an absent value. */
	bool quoted = !length || strpbrk(text, ",;\"") || *text == ' ' || vec_last(&cell) == ' ';

	if (quoted)
		buffer_add_byte(out, '"');
	if (first && strchr("=+-@", first))
		buffer_add_byte(out, '\'');
	for (; *text; text++) {
		if (*text == '"')
			buffer_add_byte(out, '"');
		buffer_add_byte(out, (uint8_t)*text);
	}
	if (quoted)
		buffer_add_byte(out, '"');
}

static size_t measure(const char *escaped, size_t length, size_t *width)
{
	size_t limit = *width, at = 0;

	for (*width = 0; at < length;) {
		uint32_t code;
		size_t size = utf8_decode(escaped + at, length - at, &code) ?: 1;
		int columns = code < 0x80 ? 1 : wcwidth((wchar_t)code);
		size_t next = *width + (columns < 0 ? 1 : (size_t)columns);

		if (next > limit)
			break;
		*width = next;
		at += size;
	}
	return at;
}

size_t text_width(const char *escaped, size_t length)
{
	size_t width = SIZE_MAX;

	measure(escaped, length, &width);
	return width;
}

size_t text_fitting(const char *escaped, size_t length, size_t width)
{
	return measure(escaped, length, &width);
}
