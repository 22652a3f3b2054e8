// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of a filter, and errors that point into it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define FILTER_MAX_BYTES 65536
#define FILTER_MAX_NESTING 200

struct filter_source {
	const char *path; /* NULL if it was typed; points into the argument's copy */
	char *argument;
	struct buffer text;
};

/* The bytes from `start` up to `end`. */
struct source_range {
	const struct filter_source *source;
	uint32_t start, end;
};

/* Takes an expression, or reads @FILE. Release @source whatever the result. */
bool filter_source_load(struct filter_source *source, const char *argument, struct error *err);
void filter_source_release(struct filter_source *source);

static inline const char *range_bytes(struct source_range range)
{
	return (const char *)range.source->text.items + range.start;
}

static inline struct source_range range_between(struct source_range first, struct source_range last)
{
	return (struct source_range){ first.source, first.start, last.end };
}

bool range_is(struct source_range range, const char *word);

/* Returned by value for use in a message: shortened, and safe for a terminal. */
struct snippet {
	char text[72];
};

struct snippet range_snippet(struct source_range range);

/* Adds the line of @range, and a caret under it, to the message in @err. */
void range_show(struct source_range range, struct error *err);

#define fail_at(err, range, ...) \
	(error_set(err, ERR_USAGE, __VA_ARGS__), range_show(range, err), false)
