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
struct place {
	const struct filter_source *source;
	uint32_t start, end;
};

/* Takes an expression, or reads @FILE. Release @source whatever the result. */
bool filter_source_load(struct filter_source *source, const char *argument, struct error *err);
void filter_source_release(struct filter_source *source);

static inline const char *place_bytes(struct place place)
{
	return (const char *)place.source->text.items + place.start;
}

static inline struct place place_between(struct place first, struct place last)
{
	return (struct place){ first.source, first.start, last.end };
}

bool place_is(struct place place, const char *word);

/* Returned by value for use in a message: shortened, and safe for a terminal. */
struct excerpt {
	char text[72];
};

struct excerpt place_excerpt(struct place place);

/* Adds the line of @place, and a caret under it, to the message in @err. */
void place_show(struct place place, struct error *err);

#define fail_at(err, place, ...) \
	(error_set(err, ERR_USAGE, __VA_ARGS__), place_show(place, err), false)
