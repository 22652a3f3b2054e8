// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the arguments of `-f` and `--list` into functions. */
#pragma once

#include "record/sources/calls/calls.h"

static inline bool names_user_function(const char *argument)
{
	return strchr(argument, '/') != NULL;
}

/* Fills `roots`. What a glob cannot probe is counted in a line; an argument with nothing left
 * fails. */
bool roots_resolve(struct calls *calls, struct error *err);

/* A line for each function that matches: its back ends, or why it has none. */
bool roots_list(struct calls *calls, const char *pattern, FILE *out, struct error *err);

/* Counts of reasons, which are compared by address. */
struct tally {
	VEC_MEMBERS(struct tally_row);
};

void tally_add(struct tally *tally, const char *reason);

/* Says that so many functions were skipped, and why, if any was. */
void tally_report(const struct tally *tally, struct console *console, const char *argument);
