// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A mean and its error, by batch means. Neighbouring spans are far from independent, so their own
 * spread says little; that of a dozen long runs of them also shows drift and bursts.
 */
#pragma once

#include <stdbool.h>

#include "model/event.h"

#define BATCH_COUNT 20

/* All zeros is empty. Batches double in width as positions grow, so at least half are in use. */
struct batch_means {
	/* Private. A comparison has eight for each row, so only the batches in use take room. */
	u8 width_bits, first, count;
	union {
		double only;
		double *sums;
	};
};

void batch_means_release(struct batch_means *batches);

struct estimate {
	double value, variance;
	double freedom; /* its degrees; 0 where there is too little to judge by */
};

/* @position is a time, or the number of a span. */
void batch_means_add(struct batch_means *batches, u64 position, double amount);

/* Adds @from, moved on by @offset. Each of its batches goes whole to where it starts. */
void batch_means_merge(struct batch_means *into, const struct batch_means *from, u64 offset);

/* The amount for each unit of position, over the positions below @extent. */
struct estimate batch_means_estimate(const struct batch_means *batches, u64 extent);

/* The same for each unit of the amount in @units. */
struct estimate batch_means_ratio(const struct batch_means *batches,
				  const struct batch_means *units, u64 extent);

struct estimate estimate_scaled(struct estimate estimate, double factor);

/* How many standard deviations @comparisons normal errors all stay within, 95% of the time. */
double joint_bound(u64 comparisons);

struct interval {
	bool known;
	double low, high;
};

/* Welch's interval for @after less @before. All of @comparisons such hold together, 95% of the
 * time. */
struct interval difference_interval(struct estimate before, struct estimate after, u64 comparisons);
