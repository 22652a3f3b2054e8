// SPDX-License-Identifier: GPL-2.0-or-later
/* How a filter reads a span. It is inline, as filter_matches() is, and for the same reason. */
#pragma once

#include "filters/filter.h"
#include "replay/spans/frames.h"
#include "replay/spans/span.h"

static inline bool span_number(const void *span, enum field field, s64 *out)
{
	struct value value = span_field(span, field);

	*out = value.number;
	return value_is_integer(value);
}

static inline bool text_give(const struct text *text, struct filter_text *out)
{
	*out = (struct filter_text){ text->bytes, text->length };
	return true;
}

static inline bool span_bytes(const void *span, enum field field, struct filter_text *out)
{
	struct value value = span_field(span, field);

	return value.form == FORM_TEXT && text_give(value.text, out);
}

/* Frames go by the names that reports show. */
static inline bool span_frame(const void *span, enum field field, size_t index,
			      struct filter_text *out)
{
	struct value value = span_field(span, field);
	struct stack *stack = value.form == FORM_STACK ? stack_named(value.stack) : NULL;

	return stack && index < stack->count && text_give(frame_name(stack->frames[index]), out);
}

static inline bool span_matches(struct filter *filter, const struct span *span)
{
	static const struct filter_reader reader = { span_number, span_bytes, span_frame };

	return filter_matches(filter, &reader, span);
}
