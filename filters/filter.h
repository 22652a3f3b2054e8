// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The filter language of spec/filter-grammar.md. Text goes through the scanner, the parser and the
 * checker, and is compiled to the steps of model/filter.h. A filter belongs to one thread.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "model/field_set.h"
#include "model/filter.h"

struct filter;

/*
 * The conjunction of @arguments, each an expression or @FILE, for spans of the set @kinds. A
 * mistake gives NULL and ERR_USAGE, in several lines, with a caret under the place.
 */
struct filter *filter_new(const struct strings *arguments, struct kinds kinds, struct error *err);
void filter_free(struct filter *filter);

static inline void guard_filter(struct filter **filter)
{
	filter_free(*filter);
}

#define AUTO_FILTER AUTO(guard_filter)

/* The set of fields that it reads. */
struct field_set filter_fields(const struct filter *filter);

/* On one line, without comments; it parses to the same filter. The caller frees it. */
char *filter_print(const struct filter *filter);

struct filter_text {
	const char *bytes;
	size_t length;
};

/* How a filter sees a span. Each returns false for an absent value. Texts must outlast the run. */
struct filter_reader {
	bool (*number)(const void *span, enum field field, s64 *out);
	bool (*text)(const void *span, enum field field, struct filter_text *out);
	/* The name of a stack's frame number @index; false past the last. */
	bool (*frame)(const void *span, enum field field, size_t index, struct filter_text *out);
};

/* For filter_matches() alone: how every struct filter starts, and any step but the commonest. */
struct filter_code {
	const struct filter_step *steps;
	u32 entry;
};

enum filter_outcome filter_step_run(struct filter *filter, u32 at,
				    const struct filter_reader *reader, const void *span);

/* Inline, so that a constant @reader costs no calls: a report may spend little more on a span. */
FILTER_INLINE bool filter_matches(struct filter *filter, const struct filter_reader *reader,
				  const void *span)
{
	const struct filter_code *code = (const struct filter_code *)filter;
	u32 at = code->entry;

	while (at >= FILTER_FIRST_STEP) {
		const struct filter_step *step = &code->steps[at];
		s64 value;

		if (UNLIKELY(step->opcode != FILTER_FIELD_WITHIN))
			at = filter_successor(step, filter_step_run(filter, at, reader, span));
		else if (reader->number(span, step->field, &value))
			at = filter_successor(step, filter_within(step, value));
		else
			at = step->absent;
	}
	return at == FILTER_ACCEPT;
}

/* Refuses an @output_path, which may be NULL, that is one of the @FILE among @arguments. */
bool filter_files_spare(const struct strings *arguments, const char *output_path,
			struct error *err);
