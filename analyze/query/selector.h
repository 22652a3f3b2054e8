// SPDX-License-Identifier: GPL-2.0-or-later
/* The one place where spans are accepted or refused: --filter, --during and the default filters. */
#pragma once

#include "analyze/query/default_filters.h"
#include "analyze/query/query.h"
#include "analyze/query/thread_ranges.h"
#include "filters/filter.h"
#include "replay/spans/matching.h"

/* All zeros accepts every span. */
struct selector {
	struct filter *filter;
	VEC(struct thread_ranges) durings;
	bool defaults[DEFAULT_FILTER_COUNT];
};

/* What a command shows whether or not it is asked to. */
enum command_habit {
	SHOWS_IDLE = 1 << 0, /* it does not sum waits up */
	SHOWS_EVERY_LAYER = 1 << 1, /* it keeps devices apart */
};

/* Compiles --filter and chooses the defaults. @selector must be released even if this fails. */
bool selector_init(struct selector *selector, const struct query *query, u32 habits,
		   struct error *err);
void selector_release(struct selector *selector);

/* For another thread. @from has no --during. @into must be released even if this fails. */
bool selector_copy(struct selector *into, const struct selector *from, const struct query *query);

/* As filter_new(), with the name of @option in any message. */
struct filter *option_compile(const char *option, const struct strings *arguments,
			      struct kinds kinds, struct error *err);

/* Whether it could refuse any of @kinds; and the fields that it then reads. */
bool selector_narrows(const struct selector *selector, struct kinds kinds);
struct field_set selector_fields(const struct selector *selector, struct kinds kinds);

/* A span that only a default filter refuses is added to that one's total in @left_out. */
bool selector_accepts(const struct selector *selector, const struct span *span,
		      struct total left_out[DEFAULT_FILTER_COUNT]);
