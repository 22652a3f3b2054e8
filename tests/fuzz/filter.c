// SPDX-License-Identifier: GPL-2.0-or-later
/* The filter language: whatever parses must run, and must print as something that parses. */
#include "filters/filter.h"
#include "model/kinds.h"
#include "tests/fuzz/fuzz.h"

static bool number_read(const void *span UNUSED, enum field field, s64 *out)
{
	*out = field;
	return field % 5;
}

static bool text_read(const void *span, enum field field, struct filter_text *out)
{
	*out = (struct filter_text){ span, strlen(span) };
	return field % 7;
}

static bool frame_read(const void *span, enum field field UNUSED, size_t index,
		       struct filter_text *out)
{
	*out = (struct filter_text){ span, strlen(span) };
	return index < 2;
}

static struct filter *filter_of(const char *text)
{
	struct error err;

	return filter_new(&(struct strings){ &text, 1, 1 }, kinds_all(NULL), &err);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	static const struct filter_reader reader = { number_read, text_read, frame_read };
	AUTO_FREE char *text = xstrndup((const char *)data, size_bytes);
	/* An @ would name a file. */
	AUTO_FILTER struct filter *filter =
		text[strspn(text, " \t\r\n")] == '@' ? NULL : filter_of(text);

	if (!filter)
		return 0;

	AUTO_FREE char *printed = filter_print(filter);
	AUTO_FILTER struct filter *again = filter_of(printed);

	require(again &&
		filter_matches(filter, &reader, text) == filter_matches(again, &reader, text));
	return 0;
}
