// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/hit.h"

#define LOCATION_BITS 16

static struct cursor bytes_at(const struct hit *hit, u64 offset, u64 size_bytes)
{
	struct cursor rest = hit->bytes;

	cursor_take(&rest, offset);
	return cursor_take(&rest, size_bytes);
}

u64 hit_number(const struct hit *hit, const struct tep_format_field *field)
{
	if (!field || field->size < 1 || field->size > (int)sizeof(u64))
		return 0;

	const struct cursor bytes = bytes_at(hit, (u32)field->offset, (u32)field->size);
	const unsigned spare_bits = 64 - 8 * (unsigned)field->size;
	const u64 number =
		bytes.failed ? 0 : tep_read_number(hit->event->tep, bytes.at, field->size);

	return field->flags & TEP_FIELD_IS_SIGNED ? (u64)((s64)(number << spare_bits) >> spare_bits)
						  : number;
}

struct cursor hit_string(const struct hit *hit, const struct tep_format_field *field)
{
	if (!field)
		return cursor_over("", 0);

	u64 offset = (u32)field->offset, size_bytes = (u32)field->size;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		const u32 location = (u32)hit_number(hit, field);

		offset = (u16)location +
			 (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size_bytes : 0);
		size_bytes = location >> LOCATION_BITS;
	} else if (!size_bytes) {
		size_bytes = cursor_left(&hit->bytes) - MIN(offset, cursor_left(&hit->bytes));
	}
	return string_within(bytes_at(hit, offset, size_bytes));
}

struct text *hit_line(const struct hit *hit, struct names *names)
{
	struct tep_record record = { .data = (void *)hit->bytes.at,
				     .size = (int)cursor_left(&hit->bytes) };
	struct trace_seq line;

	trace_seq_init(&line);
	tep_print_event(hit->event->tep, &line, &record, "%s", TEP_PRINT_INFO);
	while (line.len && line.buffer[line.len - 1] == '\n')
		line.len--;

	struct text *text = text_intern(names, line.buffer, line.len);

	trace_seq_destroy(&line);
	return text;
}
