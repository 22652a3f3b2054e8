// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/batch_means.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

#define LEAST_BATCHES 5
#define RISK 0.05

struct all_batches {
	unsigned width_bits;
	double sums[BATCH_COUNT];
};

static double *sums_of(const struct batch_means *batches)
{
	return batches->count > 1 ? batches->sums : (double *)&batches->only;
}

static struct all_batches batches_unpack(const struct batch_means *batches)
{
	struct all_batches all = { batches->width_bits };

	memcpy(all.sums + batches->first, sums_of(batches), batches->count * sizeof(double));
	return all;
}

static void batches_pack(struct batch_means *batches, const struct all_batches *all)
{
	u8 first = 0, end = BATCH_COUNT;

	while (end && !all->sums[end - 1])
		end--;
	while (first < end && !all->sums[first])
		first++;
	batch_means_release(batches);
	*batches = (struct batch_means){ (u8)all->width_bits, first, (u8)(end - first) };
	if (batches->count > 1)
		batches->sums = xmemdup(all->sums + first, batches->count * sizeof(double));
	else
		batches->only = all->sums[first];
}

void batch_means_release(struct batch_means *batches)
{
	if (batches->count > 1)
		free(batches->sums);
	*batches = (struct batch_means){ 0 };
}

static void all_reach(struct all_batches *all, u64 position)
{
	for (; position >> all->width_bits >= BATCH_COUNT; all->width_bits++)
		for (size_t i = 0; i < BATCH_COUNT; i++)
			all->sums[i] =
				i < BATCH_COUNT / 2 ? all->sums[2 * i] + all->sums[2 * i + 1] : 0;
}

static void all_add(struct all_batches *all, u64 position, double amount)
{
	all_reach(all, position);
	all->sums[position >> all->width_bits] += amount;
}

static void all_merge(struct all_batches *into, const struct batch_means *from, u64 offset,
		      double factor)
{
	for (u64 i = 0; i < from->count; i++)
		if (sums_of(from)[i] && factor)
			all_add(into, offset + ((from->first + i) << from->width_bits),
				sums_of(from)[i] * factor);
}

void batch_means_add(struct batch_means *batches, u64 position, double amount)
{
	const u64 index = (position >> batches->width_bits) - batches->first;

	if (LIKELY(index < batches->count)) {
		sums_of(batches)[index] += amount;
		return;
	}

	struct all_batches all = batches_unpack(batches);

	all_add(&all, position, amount);
	batches_pack(batches, &all);
}

void batch_means_merge(struct batch_means *into, const struct batch_means *from, u64 offset)
{
	struct all_batches all = batches_unpack(into);

	all_merge(&all, from, offset, 1);
	batches_pack(into, &all);
}

static struct estimate all_estimate(struct all_batches all, u64 extent)
{
	double total = 0, squares = 0;

	if (!extent)
		return (struct estimate){ 0 };
	all_reach(&all, extent - 1);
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

struct estimate batch_means_estimate(const struct batch_means *batches, u64 extent)
{
	return all_estimate(batches_unpack(batches), extent);
}

struct estimate batch_means_ratio(const struct batch_means *batches,
				  const struct batch_means *units, u64 extent)
{
	const double rate = batch_means_estimate(units, extent).value;

	if (!rate)
		return (struct estimate){ 0 };

	const double ratio = batch_means_estimate(batches, extent).value / rate;
	struct all_batches residuals = batches_unpack(batches);

	all_merge(&residuals, units, 0, -ratio);

	struct estimate estimate = estimate_scaled(all_estimate(residuals, extent), 1 / rate);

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
