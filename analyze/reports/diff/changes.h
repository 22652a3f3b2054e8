// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows of a comparison, ranked. */
#pragma once

#include "analyze/reports/diff/judging.h"

struct changes {
	VEC_MEMBERS(struct change);
	size_t omitted; /* unclear ones, too far down to be shown */
	enum direction lead; /* whose rows come first */
	VEC(struct subject *) functions; /* owned: the subjects that are made from stacks */
};

/*
 * One for each subject that both sides could have seen, and for each call path that changed. A
 * change is clear if all of its interval lies beyond @threshold, a part of the smaller value. Of
 * the unclear ones, it need keep only the first @limit.
 */
struct changes changes_find(const struct comparison *comparison, const struct requests *requests,
			    double threshold, size_t limit);
void changes_release(struct changes *changes);
