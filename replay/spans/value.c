// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/value.h"

#include <string.h>

#include "replay/spans/frames.h"

int text_compare(const struct text *a, const struct text *b)
{
	if (a == b || !a || !b)
		return !b - !a;
	return memcmp(a->bytes, b->bytes, MIN(a->length, b->length))
		       ?: COMPARE(a->length, b->length);
}

bool text_equals(const struct text *text, const char *string)
{
	return text && text->length == strlen(string) && !memcmp(text->bytes, string, text->length);
}

static int stack_compare(struct stack *a, struct stack *b)
{
	for (u32 i = 0; i < a->count && i < b->count; i++) {
		int order = text_compare(frame_name(a->frames[i]), frame_name(b->frames[i]));

		if (order)
			return order;
	}
	return COMPARE(a->count, b->count) ?: COMPARE(a->name.hash, b->name.hash);
}

int value_compare(struct value a, struct value b)
{
	if (value_is_integer(a) && value_is_integer(b))
		return COMPARE(a.number, b.number) ?: COMPARE(a.form, b.form);
	if (a.form != b.form)
		return COMPARE(a.form, b.form);
	switch (a.form) {
	case FORM_REAL:
	case FORM_SHARE:
		return COMPARE(a.real, b.real);
	case FORM_STRING:
		return strcmp(a.string, b.string);
	case FORM_TEXT:
		return text_compare(a.text, b.text);
	case FORM_STACK:
		return stack_compare(a.stack, b.stack);
	default:
		return COMPARE(a.bits, b.bits);
	}
}
