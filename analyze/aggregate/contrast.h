// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What sets the slowest spans apart from the typical ones. One pass finds the two ranges of
 * duration, and a second gathers what each set is made of and has in common. Times of calls are
 * corrected for the cost of the probes, except those named `measured`.
 */
#pragma once

#include "analyze/aggregate/call_tree.h"
#include "analyze/query/pass.h"

/* With fewer spans, nothing can be called typical. */
#define CONTRAST_MIN_SPANS 20

enum cohort {
	COHORT_SLOW,
	COHORT_TYPICAL,
	COHORT_COUNT,
};

struct stall_times {
	u64 total_ns[COHORT_COUNT], measured_ns[COHORT_COUNT], spans[COHORT_COUNT];
	u64 recorder_ns; /* of the slow total, what krec itself caused */
	u64 last_span;
};

/* The instances of a stall in one function, and with wakers of one name but for their numbers. */
struct stall_part {
	struct text *within, *waker; /* held; either may be NULL */
	struct stall_times times;
};

/* A wait or an interrupt, wherever in a span it fell. */
struct stall {
	struct step_key key;
	struct stall_times times;
	VEC(struct stall_part) parts; /* there may have been more */
};

/* One value of one field. Sizes and times stand for the power of two that holds them. */
struct trait {
	const struct field_info *field;
	struct value value;
	u64 spans[COHORT_COUNT];
};

struct contrast {
	struct kinds kinds;
	struct total all;
	u64 count, left_out; /* whole spans; and those that are partial or broken */
	u64 slow_from_ns, typical_from_ns, typical_to_ns;
	u64 spans[COHORT_COUNT], total_ns[COHORT_COUNT];
	u64 measured_ns[COHORT_COUNT], measured_from_ns[COHORT_COUNT];
	u64 moment_ns; /* `time` is a trait in intervals of this length */
	struct map stalls, traits;
	/* For the calls of one function. */
	struct call_tree trees[COHORT_COUNT];
};

#define AUTO_CONTRAST AUTO(contrast_release)

/* Of the spans that the query selects. Too few of them is no failure: `spans` stays zero. */
bool contrast_collect(struct contrast *contrast, struct analysis *analysis, struct error *err);

/* @from must have the same ranges. The trees must be finished again. */
void contrast_merge(struct contrast *into, const struct contrast *from);
void contrast_release(struct contrast *contrast);

static inline double contrast_mean(const struct contrast *contrast, const u64 totals[COHORT_COUNT],
				   enum cohort cohort)
{
	return contrast->spans[cohort] ? (double)totals[cohort] / (double)contrast->spans[cohort]
				       : 0;
}
