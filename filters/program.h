// SPDX-License-Identifier: GPL-2.0-or-later
/* The inside of a filter. */
#pragma once

#include "filters/filter.h"
#include "filters/tree.h"

struct filter_part {
	struct filter_source source;
	struct node *tree;
};

struct filter {
	struct filter_code code; /* first, for filter_matches() */
	VEC(struct filter_step) steps;
	VEC(const struct node *) origins; /* for each step, the node that it came from */
	struct field_set fields;
	struct filter_part *parts;
	size_t part_count;
	s64 slots[TREE_MAX_HEIGHT + 2];
};

/* Adds steps for the checked @condition that lead to @yes or @no, and returns the first. */
u32 condition_compile(struct filter *filter, const struct node *condition, u32 yes, u32 no);
