// SPDX-License-Identifier: GPL-2.0-or-later
/* One value of a span's field or of a table's cell. It says itself how it is shown. */
#pragma once

#include "format/names.h"

enum form {
	FORM_ABSENT,
	/* In `number`. JSON and CSV show all of these but FORM_BOOL as plain integers. */
	FORM_INT,
	FORM_COUNT, /* with thousands separators */
	FORM_TIME, /* a length of time in nanoseconds */
	FORM_MOMENT, /* nanoseconds from the capture's start */
	FORM_SIZE,
	FORM_ERRNO, /* positive, and 0 for success */
	FORM_RESULT, /* a return value, which is an error if it is small and negative */
	FORM_BOOL,
	FORM_HEX, /* an address, which text shows in hexadecimal */
	/* In `real`. */
	FORM_REAL,
	FORM_SHARE, /* from 0 to 1, and a percentage in text */
	FORM_STRING, /* only in tables, which do not copy it; a span's field is a FORM_TEXT */
	FORM_TEXT,
	FORM_STACK,
};

/* All zeros is an absent value. Texts and stacks are borrowed: see value_hold(). */
struct value {
	enum form form;
	union {
		s64 number;
		u64 bits;
		double real;
		const char *string;
		struct text *text;
		struct stack *stack;
	};
};

#define NO_VALUE ((struct value){ 0 })

static inline struct value value_of(enum form form, u64 bits)
{
	return (struct value){ form, { .bits = bits } };
}

static inline struct value value_if(bool present, enum form form, u64 bits)
{
	return present ? value_of(form, bits) : NO_VALUE;
}

static inline struct value value_real(double real)
{
	return (struct value){ FORM_REAL, { .real = real } };
}

static inline struct value value_share(u64 part, u64 whole)
{
	if (!whole)
		return NO_VALUE;
	return (struct value){ FORM_SHARE, { .real = (double)part / (double)whole } };
}

/* These three give an absent value for NULL. */
static inline struct value value_string(const char *string)
{
	return (struct value){ string ? FORM_STRING : FORM_ABSENT, { .string = string } };
}

static inline struct value value_text(struct text *text)
{
	return (struct value){ text ? FORM_TEXT : FORM_ABSENT, { .text = text } };
}

static inline struct value value_stack(struct stack *stack)
{
	return (struct value){ stack ? FORM_STACK : FORM_ABSENT, { .stack = stack } };
}

static inline bool value_is_name(struct value value)
{
	return value.form >= FORM_TEXT;
}

static inline bool value_is_integer(struct value value)
{
	return value.form >= FORM_INT && value.form <= FORM_HEX;
}

/* Whether it can be added up. */
static inline bool value_is_amount(struct value value)
{
	return value_is_integer(value) && value.number >= 0;
}

static inline struct value value_hold(struct value value)
{
	if (value_is_name(value))
		name_hold(value.text);
	return value;
}

static inline void value_drop(struct value value)
{
	if (value_is_name(value))
		name_drop(value.text);
}

/* A total order by contents, with absent values first. */
int value_compare(struct value a, struct value b);

/* By bytes, with NULL first. */
int text_compare(const struct text *a, const struct text *b);

/* NULL equals nothing. */
bool text_equals(const struct text *text, const char *string);
