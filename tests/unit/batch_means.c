// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "analyze/aggregate/batch_means.h"
#include "base/alloc.h"
#include "tests/harness/unit.h"

TEST(intervals_match_the_tables_of_students_t)
{
	static const struct {
		double freedom;
		u64 comparisons;
		double bound;
	} rows[] = { { 4, 1, 2.776 },  { 10, 1, 2.228 },  { 30, 1, 2.042 },
		     { 10, 5, 3.169 }, { 10, 50, 4.587 }, { 20, 50, 3.850 } };

	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		struct interval interval =
			difference_interval((struct estimate){ 0, 1, rows[i].freedom },
					    (struct estimate){ 0, 0, 9 }, rows[i].comparisons);

		ck_assert_double_eq_tol(interval.high, rows[i].bound, rows[i].bound / 50);
	}
}

/* Each value is mostly the last one, so that an interval from single values would be far too
 * narrow. */
static struct estimate drifting_mean(unsigned short *seed, u64 count)
{
	AUTO(batch_means_release) struct batch_means batches = { 0 };
	double value = 0;

	for (u64 i = 0; i < count; i++) {
		value = 0.9 * value + erand48(seed) - 0.5;
		batch_means_add(&batches, i, value);
	}
	return batch_means_estimate(&batches, count);
}

TEST(intervals_hold_the_truth_19_times_in_20)
{
	unsigned short seed[3] = { 1, 2, 3 };
	unsigned held = 0;

	for (u64 trial = 0; trial < 1000; trial++) {
		struct estimate before = drifting_mean(seed, 2000 + trial);
		struct interval interval =
			difference_interval(before, drifting_mean(seed, 3000), 1);

		held += interval.low <= 0 && interval.high >= 0;
	}
	ck_assert_uint_ge(held, 930);
	ck_assert_uint_le(held, 970);
}
