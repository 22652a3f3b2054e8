// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether one subject of a comparison changed, and by which measure. */
#pragma once

#include "analyze/aggregate/comparison.h"
#include "analyze/aggregate/requests.h"

/* Fewer could never show a clear change, so their intervals need not widen the others. */
#define TESTED_FROM_SAMPLES 10

enum measure {
	PER_SPAN, /* the mean duration */
	PER_CALL, /* the mean time in a part of a tree, for each call of its root */
	PER_SECOND, /* the total time, for each second recorded */
	PER_REQUEST, /* the same, for each span of the kind that --per names */
	AT_TAIL, /* the 99th percentile of the durations */
};

enum direction {
	WORSE,
	BETTER,
	UNCLEAR,
};

struct figures {
	double values_ns[SIDE_COUNT];
	struct interval interval; /* of their difference */
	double impact_ns; /* the time that it adds to each second */
};

static inline double figures_difference_ns(const struct figures *figures)
{
	return figures->values_ns[AFTER] - figures->values_ns[BEFORE];
}

struct change {
	const struct subject *subject;
	enum measure measure;
	struct figures judged, measured; /* for calls, the first are corrected */
	enum direction direction;
	bool is_offset; /* by the number of spans, so that their total did not follow */
	struct figures tail;
	enum direction tail_direction;
	double weight; /* which ranks it */
	size_t order; /* of first appearance */
};

/* Among several kinds, a wait or the time of a whole request is more often an effect than a cause.
 */
static inline bool subject_is_effect(const struct subject *subject)
{
	return subject->kind->properties & (WAIT_PROPERTIES | PROPERTY_EXCHANGE | PROPERTY_DERIVED);
}

struct judging {
	const struct sides *sides;
	const struct requests *requests;
	double threshold; /* a part of the smaller value, which all of an interval must lie beyond
			   */
	u64 comparisons; /* whose intervals must hold together */
	u64 duration_ns[SIDE_COUNT];
	bool calls_sampled; /* so that how often they were seen says nothing */
};

/* How many intervals subject_judge() takes for it. */
unsigned subject_comparisons(const struct subject *subject);
struct change subject_judge(const struct judging *judging, const struct subject *subject);

/* What a nanosecond of @kind on @side adds to a figure for each second, or for each request. */
double judging_scale(const struct judging *judging, const struct kind_info *kind, enum side side);

/* "slower", "faster", "more", "less", "new", "gone" or "unclear". */
const char *change_verdict(const struct change *change);
