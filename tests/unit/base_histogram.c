// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/histogram.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/vec.h"
#include "model/event.h"
#include "tests/harness/unit.h"

static int number_order(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

TEST(percentiles_are_within_one_percent_at_every_size)
{
	static const size_t sizes[] = { 1, 2, 100, 256, 257, 5000, 100000 };

	for (size_t s = 0; s < ARRAY_SIZE(sizes); s++) {
		AUTO_VEC struct numbers values = { 0 };
		AUTO(histogram_release) struct histogram histogram = { 0 };

		for (u64 i = 1; i <= sizes[s]; i++) {
			u64 random = hash_mix(hash_mix(s, i), i);

			vec_push(&values, random >> (20 + random % 44));
			histogram_add(&histogram, vec_last(&values));
		}
		vec_sort(&values, number_order);
		for (unsigned permille = 1; permille <= 1000; permille++) {
			u64 truth = values.items[(values.count * permille + 999) / 1000 - 1];
			u64 found = histogram_percentile(&histogram, permille);

			if (MAX(truth, found) - MIN(truth, found) >
			    (sizes[s] > 256 ? truth / 100 : 0))
				ck_abort_msg("permille %u of %zu values is wrong", permille,
					     sizes[s]);
		}
		ck_assert_uint_eq(histogram.min, values.items[0]);
		ck_assert_uint_eq(histogram.max, vec_last(&values));
	}
}

TEST(powers_of_two_and_their_neighbours_fall_between_their_bounds)
{
	for (unsigned copies = 1; copies <= 3; copies += 2) {
		AUTO(histogram_release) struct histogram histogram = { 0 };
		u64 expected[HISTOGRAM_BUCKETS] = { 0 }, counts[HISTOGRAM_BUCKETS];

		for (unsigned i = 0; i < 64 * 3 * copies; i++) {
			u64 value = (1ULL << i % 64) + i / 64 % 3 - 1;

			histogram_add(&histogram, value);
			for (unsigned b = 0; b < HISTOGRAM_BUCKETS; b++)
				expected[b] += value >= bucket_low(b) && value < bucket_high(b);
		}
		histogram_buckets(&histogram, counts);
		ck_assert_mem_eq(counts, expected, sizeof(counts));
	}
}
