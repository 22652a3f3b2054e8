// SPDX-License-Identifier: GPL-2.0-or-later
/* How each format of argument is shown. The values are Linux's, never those of this machine. */
#pragma once

#include "replay/kinds/syscalls/layout.h"

/* O_CREAT, and the bit of O_TMPFILE. */
#define OPEN_CREATES (0100 | 020000000)

enum fcntl_command {
	FCNTL_GETFD = 1,
	FCNTL_SETFD = 2,
	FCNTL_GETFL = 3,
	FCNTL_SETFL = 4,
};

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
	ARGUMENT_DESCRIPTOR,
	ARGUMENT_READ, /* it points to something that has a text of its own, as a time does */
	ARGUMENT_MESSAGE, /* the same for a struct msghdr, whose text is its address */
	ARGUMENT_NAMED, /* `choices` lists NAME=NUMBER */
	ARGUMENT_FCNTL_VALUE, /* these two depend on the argument before them */
	ARGUMENT_SOCKET_OPTION,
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
};

/* One that is not known is hexadecimal. */
const struct argument_format *argument_format_find(const char *name, size_t length);

static inline bool argument_is_string(const struct argument_format *format)
{
	return format->style == ARGUMENT_PATH || format->style == ARGUMENT_TEXT;
}

/* Whether it takes one of the call's texts. */
static inline bool argument_has_text(const struct argument_format *format)
{
	return argument_is_string(format) || format->style == ARGUMENT_READ ||
	       format->style == ARGUMENT_MESSAGE;
}

/* For a text, this is its address. @previous is the argument before it. */
void argument_add(struct buffer *out, const struct argument_format *format,
		  const struct syscall_layout *layout, u64 value, u64 previous);
