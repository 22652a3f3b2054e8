// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parts of an expression, written so that libtraceevent calculates them as C does. It knows neither
 * C's precedence, even with parentheses, nor signs, nor the widths of most types. So constants are
 * worked out here, and the rest is spelt out in operations on unsigned 64-bit numbers.
 */
#pragma once

#include "base/options.h"
#include "model/event.h"

struct term {
	const char *text; /* NULL for what only the kernel can calculate */
	bool is_constant, is_signed, is_string, is_narrow; /* the last: no wider than an int */
	s64 value;
};

/* It owns the texts of its terms. All zeros to start with; release it with list_release(). */
struct term term_printf(struct strings *texts, const char *format, ...) PRINTF_LIKE(2, 3);

struct term term_constant(struct strings *texts, s64 value, bool is_signed, bool is_narrow);
struct term term_cast(struct strings *texts, struct term term, u64 size_bytes, bool is_signed);

/* @operation is spelt as in C. */
struct term term_unary(struct strings *texts, char operation, struct term term);
struct term term_binary(struct strings *texts, struct term left, const char *operation,
			struct term right);
struct term term_choice(struct strings *texts, struct term condition, struct term yes,
			struct term no);
