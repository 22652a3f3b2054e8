// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/filters/fixture.h"

struct kinds kinds_named(const char *list)
{
	struct kinds kinds = { 0 };
	struct error err;

	if (!kinds_parse(NULL, list, &kinds, &err))
		abort();
	return kinds;
}

struct filter *filter_from(const char *text, struct kinds kinds, struct error *err)
{
	return filter_new(&(struct strings){ &text, 1 }, kinds, err);
}

static bool text_give(const char *text, struct filter_text *out)
{
	*out = (struct filter_text){ text, text ? strlen(text) : 0 };
	return text;
}

static bool plain_number(const void *span, enum field field, s64 *out)
{
	const struct plain_span *plain = span;

	*out = plain->numbers[field];
	return field < 64 && plain->has_number >> field & 1;
}

static bool plain_text(const void *span, enum field field, struct filter_text *out)
{
	return text_give(((const struct plain_span *)span)->texts[field], out);
}

static bool plain_frame(const void *span, enum field field, size_t index, struct filter_text *out)
{
	const struct plain_span *plain = span;

	return field == FIELD_stack && index < ARRAY_SIZE(plain->frames) &&
	       text_give(plain->frames[index], out);
}

bool plain_span_matches(struct filter *filter, const struct plain_span *span)
{
	static const struct filter_reader reader = { plain_number, plain_text, plain_frame };

	return filter_matches(filter, &reader, span);
}
