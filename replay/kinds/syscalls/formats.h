// SPDX-License-Identifier: GPL-2.0-or-later
/* How each format of argument is shown. The values are Linux's, never those of this machine. */
#pragma once

#include "replay/kinds/syscalls/layout.h"

/* O_CREAT, and the bit of O_TMPFILE. */
#define OPEN_CREATES (0100 | 020000000)

enum argument_style {
	ARGUMENT_HEX,
	ARGUMENT_BITS, /* the low 32, in hexadecimal */
	ARGUMENT_POINTER,
	ARGUMENT_INT,
	ARGUMENT_UINT,
	ARGUMENT_LONG,
	ARGUMENT_SIZE,
	ARGUMENT_OCTAL,
	ARGUMENT_PATH,
	ARGUMENT_TEXT,
	ARGUMENT_FLAGS,
	ARGUMENT_OPEN,
};

/*
 * The bits in `choice_mask` hold a number, and the others are flags. `choices` and `flags` list
 * names with spaces, from the number 0 and from the lowest bit; "-" is none.
 */
struct argument_format {
	const char *name;
	enum argument_style style;
	u32 choice_mask;
	const char *choices, *flags;
	s32 first_choice;
};

/* One that is not known is hexadecimal. */
const struct argument_format *argument_format_find(const char *name, size_t length);

static inline bool argument_is_string(const struct argument_format *format)
{
	return format->style == ARGUMENT_PATH || format->style == ARGUMENT_TEXT;
}

/* For a string, this is its address. */
void argument_add(struct buffer *out, const struct argument_format *format,
		  const struct syscall_layout *layout, u64 value);
