// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/batch_means.h"

#include <math.h>
#include <stddef.h>

#include "base/compiler.h"

#define LEAST_BATCHES 5
#define RISK 0.05

static void batch_means_reach(struct batch_means *batches, u64 position)
{
	for (; position >> batches->width_bits >= BATCH_COUNT; batches->width_bits++)
		for (size_t i = 0; i < BATCH_COUNT; i++)
			batches->sums[i] = i < BATCH_COUNT / 2
						   ? batches->sums[2 * i] + batches->sums[2 * i + 1]
						   : 0;
}

void batch_means_add(struct batch_means *batches, u64 position, double amount)
{
	batch_means_reach(batches, position);
	batches->sums[position >> batches->width_bits] += amount;
}

void batch_means_merge(struct batch_means *into, const struct batch_means *from, u64 offset)
{
	for (u64 i = 0; i < BATCH_COUNT; i++)
		if (from->sums[i])
			batch_means_add(into, offset + (i << from->width_bits), from->sums[i]);
}

struct estimate batch_means_estimate(const struct batch_means *batches, u64 extent)
{
	struct batch_means all = *batches;
	double total = 0, squares = 0;

	if (!extent)
		return (struct estimate){ 0 };
	batch_means_reach(&all, extent - 1);
	for (size_t i = 0; i < BATCH_COUNT; i++)
		total += all.sums[i];

	const double length = (double)extent, width = ldexp(1, (int)all.width_bits);
	const size_t used = ((extent - 1) >> all.width_bits) + 1;
	const double count = (double)used;

	for (size_t i = 0; i < MIN(used, BATCH_COUNT); i++)
		squares += pow(
			all.sums[i] - total / length * fmin(width, length - (double)i * width), 2);
	if (count < LEAST_BATCHES)
		return (struct estimate){ total / length };
	return (struct estimate){ total / length, squares * count / (count - 1) / length / length,
				  count - 1 };
}

struct estimate batch_means_ratio(const struct batch_means *batches,
				  const struct batch_means *units, u64 extent)
{
	const double rate = batch_means_estimate(units, extent).value;

	if (!rate)
		return (struct estimate){ 0 };

	const double ratio = batch_means_estimate(batches, extent).value / rate;
	struct batch_means residuals = *batches, expected = *units;

	for (size_t i = 0; i < BATCH_COUNT; i++)
		expected.sums[i] *= -ratio;
	batch_means_merge(&residuals, &expected, 0);

	struct estimate estimate =
		estimate_scaled(batch_means_estimate(&residuals, extent), 1 / rate);

	estimate.value = ratio;
	return estimate;
}

struct estimate estimate_scaled(struct estimate estimate, double factor)
{
	estimate.value *= factor;
	estimate.variance *= factor * factor;
	return estimate;
}

/* The size that a normal deviate exceeds with probability @risk. */
static double normal_bound(double risk)
{
	double low = 0, high = 16;

	for (int i = 0; i < 40; i++) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) > risk ? &low : &high) = middle;
	}
	return high;
}

double joint_bound(u64 comparisons)
{
	return normal_bound(RISK / (double)comparisons);
}

/* As normal_bound() for Student's t, in a closed form that the unit tests compare with tables. */
static double student_bound(double risk, double freedom)
{
	double z = normal_bound(risk);

	return sqrt(freedom * expm1(z * z * (freedom - 1.5) / pow(freedom - 1, 2)));
}

struct interval difference_interval(struct estimate before, struct estimate after, u64 comparisons)
{
	double change = after.value - before.value, variance = before.variance + after.variance;
	double margin = 0;

	if (!before.freedom || !after.freedom)
		return (struct interval){ false };
	if (variance > 0)
		margin = sqrt(variance) *
			 student_bound(RISK / (double)comparisons,
				       1 / (pow(before.variance / variance, 2) / before.freedom +
					    pow(after.variance / variance, 2) / after.freedom));
	return (struct interval){ true, change - margin, change + margin };
}
