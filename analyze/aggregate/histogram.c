// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/histogram.h"

#include <string.h>

#include "base/alloc.h"

#define EXACT_MAX_VALUES 256

static void paged_add(struct histogram *histogram, u64 value)
{
	unsigned page = bucket_of(value >> HISTOGRAM_STEP_BITS);

	if (UNLIKELY(!histogram->pages[page]))
		histogram->pages[page] = xcalloc(HISTOGRAM_STEPS, sizeof(u64));
	histogram->pages[page][value >> (page ? page - 1 : 0) & (HISTOGRAM_STEPS - 1)]++;
}

/* Kept in order, in an array that doubles. */
static void exact_add(struct histogram *histogram, u64 value)
{
	u64 at = histogram->count;

	if (!(at & (at - 1)))
		histogram->exact = xrealloc(histogram->exact, (at ? 2 * at : 1) * sizeof(u64));
	for (; at && histogram->exact[at - 1] > value; at--)
		histogram->exact[at] = histogram->exact[at - 1];
	histogram->exact[at] = value;
}

static void pages_start(struct histogram *histogram)
{
	histogram->pages = xcalloc(HISTOGRAM_PAGES, sizeof(*histogram->pages));
	for (u64 i = 0; i < histogram->count; i++)
		paged_add(histogram, histogram->exact[i]);
	free(TAKE(histogram->exact));
}

void histogram_add(struct histogram *histogram, u64 value)
{
	if (UNLIKELY(histogram->count == EXACT_MAX_VALUES))
		pages_start(histogram);
	if (LIKELY(histogram->pages))
		paged_add(histogram, value);
	else
		exact_add(histogram, value);
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->sum += (double)value;
	histogram->count++;
}

void histogram_release(struct histogram *histogram)
{
	for (unsigned page = 0; histogram->pages && page < HISTOGRAM_PAGES; page++)
		free(histogram->pages[page]);
	free((void *)histogram->pages);
	free(histogram->exact);
	*histogram = (struct histogram){ 0 };
}

static u64 step_middle(unsigned page, unsigned step)
{
	if (!page)
		return step;
	return ((u64)(HISTOGRAM_STEPS + step) << (page - 1)) + ((1ULL << (page - 1)) >> 1);
}

u64 histogram_percentile(const struct histogram *histogram, unsigned permille)
{
	u64 rank = (u64)(((unsigned __int128)histogram->count * permille + 999) / 1000), seen = 0;

	if (rank <= 1 || rank >= histogram->count)
		return rank <= 1 ? histogram->min : histogram->max;
	if (!histogram->pages)
		return histogram->exact[rank - 1];
	for (unsigned page = 0; page < HISTOGRAM_PAGES; page++)
		for (unsigned step = 0; histogram->pages[page] && step < HISTOGRAM_STEPS; step++) {
			u64 middle = step_middle(page, step);

			seen += histogram->pages[page][step];
			if (seen >= rank)
				return MAX(MIN(middle, histogram->max), histogram->min);
		}
	return histogram->max;
}

u64 histogram_mean(const struct histogram *histogram)
{
	double mean = histogram->count ? histogram->sum / (double)histogram->count + 0.5 : 0;

	return mean < (double)histogram->max ? (u64)mean : histogram->max;
}

void histogram_buckets(const struct histogram *histogram, u64 counts[HISTOGRAM_BUCKETS])
{
	memset(counts, 0, HISTOGRAM_BUCKETS * sizeof(*counts));
	for (u64 i = 0; !histogram->pages && i < histogram->count; i++)
		counts[bucket_of(histogram->exact[i])]++;
	for (unsigned page = 0; histogram->pages && page < HISTOGRAM_PAGES; page++)
		for (unsigned step = 0; histogram->pages[page] && step < HISTOGRAM_STEPS; step++)
			counts[bucket_of(step_middle(page, step))] += histogram->pages[page][step];
}
