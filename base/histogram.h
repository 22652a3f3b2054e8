// SPDX-License-Identifier: GPL-2.0-or-later
/* A distribution in bounded memory: exact while it is small, and within 0.8% after that. */
#pragma once

#include <stdint.h>

#include <stdbool.h>

#include "base/compiler.h"

/* A page holds one power of two in 64 equal steps; page 0 holds 0 to 63. */
#define HISTOGRAM_STEP_BITS 6
#define HISTOGRAM_STEPS (1U << HISTOGRAM_STEP_BITS)
#define HISTOGRAM_PAGES (65 - HISTOGRAM_STEP_BITS)

/* Bucket 0 holds 0, and bucket N holds 2^(N-1) up to, but not including, 2^N. */
#define HISTOGRAM_BUCKETS 65

/* All zeros is an empty one. */
struct histogram {
	uint64_t count, min, max;
	double sum;
	/* Private. `min` and `max` hold the first two values, so that most small ones need no more.
	 */
	union {
		uint64_t *exact; /* every value, in order, until `pages` take over */
		uint64_t **pages;
	};
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_release(struct histogram *histogram);

/* The value that is @rank in order, where 1 is the smallest. */
uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank);

/* The smallest value that at least @permille thousandths of the values do not exceed. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned permille);
uint64_t histogram_mean(const struct histogram *histogram);

/* How many of the largest values it takes to make half of the sum. */
uint64_t histogram_half_holders(const struct histogram *histogram);

/* These counts are exact. */
void histogram_buckets(const struct histogram *histogram, uint64_t counts[HISTOGRAM_BUCKETS]);

static inline unsigned bucket_of(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline uint64_t bucket_low(unsigned bucket)
{
	return bucket && bucket < HISTOGRAM_BUCKETS ? 1ULL << (bucket - 1) : 0;
}

static inline uint64_t bucket_high(unsigned bucket)
{
	return bucket < 64 ? 1ULL << bucket : ~0ULL;
}
