// SPDX-License-Identifier: GPL-2.0-or-later
/* For `diff --per`: the spans of one kind, counted as the requests that each side worked on. */
#pragma once

#include "analyze/aggregate/batch_means.h"
#include "analyze/aggregate/sides.h"

struct requests {
	const struct kind_info *kind; /* NULL where costs are for each second */
	u64 counts[SIDE_COUNT];
	struct batch_means arrivals[SIDE_COUNT]; /* by time */
	u64 exposure_ns[SIDE_COUNT];
};

/* It runs a pass of its own, and fails unless both sides have some of the kind @name. */
bool requests_count(struct requests *requests, struct sides *sides, const char *name,
		    struct error *err);

static inline void requests_release(struct requests *requests)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		batch_means_release(&requests->arrivals[side]);
}

/* For each second in which they could be seen. */
double requests_rate(const struct requests *requests, enum side side);
