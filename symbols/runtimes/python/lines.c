// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/runtimes/python/lines.h"

#define NO_LINE_3_10 (-128)
#define ENTRY_START 0x80
#define INSTRUCTION_BYTES 2

enum location_form {
	FORM_ONE_LINE = 10, /* and the next two: it adds the form less this */
	FORM_NO_COLUMNS = 13,
	FORM_LONG = 14,
	FORM_NONE = 15,
};

static u32 line_in_pairs(struct cursor table, u32 first_line, u64 offset)
{
	u32 line = first_line;

	for (u64 end = 0; cursor_left(&table);) {
		end += cursor_byte(&table);

		const u8 change = cursor_byte(&table);

		line += (s8)change == NO_LINE_3_10 ? 0 : (u32)(s8)change;
		if (offset < end)
			return line;
	}
	return first_line;
}

/* Six bits to a byte, and the sign in the lowest. */
static u32 signed_read(struct cursor *table)
{
	u32 value = 0;

	for (unsigned shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6) {
		byte = cursor_byte(table);
		value |= (byte & 63) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

u32 python_line_find(unsigned minor, struct cursor table, u32 first_line, u64 offset)
{
	u32 line = first_line;

	if (minor == 10)
		return line_in_pairs(table, first_line, offset);
	for (u64 end = 0; cursor_left(&table);) {
		const u8 head = cursor_byte(&table), form = head >> 3 & 15;

		if (!(head & ENTRY_START))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += signed_read(&table);
		else if (form >= FORM_ONE_LINE && form != FORM_NONE)
			line += form - FORM_ONE_LINE;
		end += (u64)((head & 7) + 1) * INSTRUCTION_BYTES;
		if (offset < end)
			return line;
	}
	return first_line;
}
