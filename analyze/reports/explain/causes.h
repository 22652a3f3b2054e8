// SPDX-License-Identifier: GPL-2.0-or-later
/* Which differences between slow and typical spans are large enough, and too regular for chance. */
#pragma once

#include "analyze/aggregate/contrast.h"

/* Below this ratio of their means, the slowest are only the tail of the typical ones. */
#define SLOWER_AT_LEAST 1.25

struct cause {
	const char *type; /* "child", "self", "blocked", "runq", "interrupt", or a field's name */
	char *description; /* not escaped */
	struct value subject; /* the function, the place, the handler or the field's value */
	struct text *waker;
	double share; /* of the extra time; or, for a field, of the slow spans that it accounts for
		       */
	u64 spans[COHORT_COUNT]; /* those that have it */
	bool timed;
	double mean_ns[COHORT_COUNT]; /* its time in one span; for calls, corrected */
	double measured_ns[COHORT_COUNT];
};

struct causes {
	VEC_MEMBERS(struct cause);
};

#define AUTO_CAUSES AUTO(causes_release)

/* The largest share first. They borrow names from @contrast. */
struct causes causes_find(const struct contrast *contrast);
void causes_release(struct causes *causes);

/* How many times as long the slow spans take; 1 if none stands out. */
double contrast_ratio(const struct contrast *contrast);
