// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/values.h"

#include <inttypes.h>
#include <math.h>

#include "analyze/render/escape.h"
#include "base/errno_names.h"
#include "base/units.h"
#include "replay/spans/frames.h"

/* Long listings are mostly integers, and printf is slow. */
static void integer_add(struct buffer *out, struct value value)
{
	bool negative = value.number < 0;
	u64 rest = negative ? -value.bits : value.bits;
	char digits[24], *at = digits + sizeof(digits);

	do
		*--at = (char)('0' + rest % 10);
	while (rest /= 10);
	if (negative)
		*--at = '-';
	buffer_add(out, at, (size_t)(digits + sizeof(digits) - at));
}

static void stack_add_raw(struct buffer *out, struct stack *stack)
{
	stack = stack_named(stack);
	for (u32 i = stack->count; i--;) {
		const struct text *name = frame_name(stack->frames[i]);

		buffer_add(out, name->bytes, name->length);
		if (i)
			buffer_add_byte(out, ';');
	}
}

static void string_add(struct buffer *out, struct value value,
		       void (*escape)(struct buffer *, const char *, size_t))
{
	AUTO_BUFFER struct buffer frames = { 0 };

	if (value.form == FORM_STRING) {
		escape(out, value.string, strlen(value.string));
	} else if (value.form == FORM_TEXT) {
		escape(out, value.text->bytes, value.text->length);
	} else {
		stack_add_raw(&frames, value.stack);
		escape(out, buffer_string(&frames), frames.count);
	}
}

static void share_add(struct buffer *out, double share)
{
	if (share > 0 && share < 0.0005)
		buffer_add_string(out, "<0.1%");
	else
		buffer_printf(out, "%.1f%%", 100 * share);
}

static void result_add(struct buffer *out, struct value value)
{
	integer_add(out, value);
	if (value.number < 0 && value.number >= -ERRNO_MAX && errno_name(-value.number))
		buffer_printf(out, " (%s)", errno_name(-value.number));
}

void value_add_text(struct buffer *out, struct value value)
{
	switch (value.form) {
	case FORM_ABSENT:
		return buffer_add_byte(out, '-');
	case FORM_COUNT:
		return buffer_add_string(out, count_format(value.bits).text);
	case FORM_TIME:
		return buffer_add_string(out, duration_format(value.bits).text);
	case FORM_MOMENT:
		return buffer_printf(out, "%" PRIu64 ".%06" PRIu64, value.bits / NS_PER_S,
				     value.bits % NS_PER_S / NS_PER_US);
	case FORM_SIZE:
		return buffer_add_string(out, size_format(value.bits).text);
	case FORM_ERRNO:
		if (errno_name(value.number))
			return buffer_add_string(out, errno_name(value.number));
		return integer_add(out, value);
	case FORM_RESULT:
		return result_add(out, value);
	case FORM_BOOL:
		return buffer_add_string(out, value.bits ? "true" : "false");
	case FORM_HEX:
		return buffer_printf(out, value.bits ? "0x%" PRIx64 : "NULL", value.bits);
	case FORM_REAL:
		return buffer_printf(out, "%.*f", value.real < 9.995 ? 2 : value.real < 99.95,
				     value.real);
	case FORM_SHARE:
		return share_add(out, value.real);
	case FORM_STRING:
	case FORM_TEXT:
	case FORM_STACK:
		return string_add(out, value, escape_text);
	default:
		return integer_add(out, value);
	}
}

/* The forms that JSON and CSV write alike. */
static bool scalar_add(struct buffer *out, struct value value)
{
	if (value.form == FORM_BOOL)
		value_add_text(out, value);
	else if (value_is_integer(value))
		integer_add(out, value);
	else if ((value.form == FORM_REAL || value.form == FORM_SHARE) && isfinite(value.real))
		buffer_printf(out, "%.6g", value.real);
	else
		return false;
	return true;
}

static void stack_add_json(struct buffer *out, struct stack *stack)
{
	stack = stack_named(stack);
	buffer_add_byte(out, '[');
	for (u32 i = 0; i < stack->count; i++) {
		if (i)
			buffer_add_byte(out, ',');
		string_add(out, value_text(frame_name(stack->frames[i])), escape_json);
	}
	buffer_add_byte(out, ']');
}

void value_add_json(struct buffer *out, struct value value)
{
	if (value.form == FORM_STACK)
		stack_add_json(out, value.stack);
	else if (value.form >= FORM_STRING)
		string_add(out, value, escape_json);
	else if (!scalar_add(out, value))
		buffer_add_string(out, "null");
}

void value_add_csv(struct buffer *out, struct value value)
{
	if (value.form >= FORM_STRING)
		string_add(out, value, escape_csv);
	else
		scalar_add(out, value);
}
