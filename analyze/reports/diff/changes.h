// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges and ranks what a comparison measured. */
#pragma once

#include "analyze/aggregate/comparison.h"

enum measure {
	PER_SPAN, /* the mean duration */
	PER_CALL, /* the mean time in a part of a tree, for each call of its root */
	PER_SECOND, /* the total time, for each second recorded */
};

/* In the order of the ranking. */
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

struct change {
	const struct subject *subject;
	size_t order; /* of first appearance */
	enum measure measure;
	struct figures judged, measured; /* for calls, the first are corrected */
	enum direction direction;
};

struct changes {
	VEC_MEMBERS(struct change);
};

/*
 * One for each subject that both sides could have seen, ranked. A change is clear if all of its
 * interval lies beyond @threshold, a part of the smaller value. Free `items`.
 */
struct changes changes_find(const struct comparison *comparison, double threshold);

/* "slower", "faster", "more", "less", "new", "gone" or "unclear". */
const char *change_verdict(const struct change *change);
