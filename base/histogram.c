// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/histogram.h"

#include <string.h>

#include "base/alloc.h"

#define EXACT_MAX_VALUES 256

static void paged_add(struct histogram *histogram, uint64_t value)
{
	unsigned page = bucket_of(value >> HISTOGRAM_STEP_BITS);

	if (UNLIKELY(!histogram->pages[page]))
		histogram->pages[page] = xcalloc(HISTOGRAM_STEPS, sizeof(uint64_t));
	histogram->pages[page][value >> (page ? page - 1 : 0) & (HISTOGRAM_STEPS - 1)]++;
}

/* Kept in order, in an array that doubles. */
static void exact_add(struct histogram *histogram, uint64_t value)
{
	uint64_t at = histogram->count;

	if (!(at & (at - 1)))
		histogram->exact = xrealloc(histogram->exact, (at ? 2 * at : 1) * sizeof(uint64_t));
	for (; at && histogram->exact[at - 1] > value; at--)
		histogram->exact[at] = histogram->exact[at - 1];
	histogram->exact[at] = value;
}

static void pages_start(struct histogram *histogram)
{
	histogram->pages = xcalloc(HISTOGRAM_PAGES, sizeof(*histogram->pages));
	for (uint64_t i = 0; i < histogram->count; i++)
		paged_add(histogram, histogram->exact[i]);
	free(TAKE(histogram->exact));
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	if (UNLIKELY(histogram->count == EXACT_MAX_VALUES && !histogram->pages))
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

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	for (uint64_t i = 0; !from->pages && i < from->count; i++)
		histogram_add(into, from->exact[i]);
	if (!from->pages)
		return;
	if (!into->pages)
		pages_start(into);
	for (unsigned page = 0; page < HISTOGRAM_PAGES; page++) {
		if (from->pages[page] && !into->pages[page])
			into->pages[page] = xcalloc(HISTOGRAM_STEPS, sizeof(uint64_t));
		for (unsigned step = 0; from->pages[page] && step < HISTOGRAM_STEPS; step++)
			into->pages[page][step] += from->pages[page][step];
	}
	into->min = into->count ? MIN(into->min, from->min) : from->min;
	into->max = MAX(into->max, from->max);
	into->sum += from->sum;
	into->count += from->count;
}

void histogram_release(struct histogram *histogram)
{
	for (unsigned page = 0; histogram->pages && page < HISTOGRAM_PAGES; page++)
		free(histogram->pages[page]);
	free((void *)histogram->pages);
	free(histogram->exact);
	*histogram = (struct histogram){ 0 };
}

static uint64_t step_middle(unsigned page, unsigned step)
{
	if (!page)
		return step;
	return ((uint64_t)(HISTOGRAM_STEPS + step) << (page - 1)) + ((1ULL << (page - 1)) >> 1);
}

uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
	uint64_t seen = 0;

	if (rank <= 1 || rank >= histogram->count)
		return rank <= 1 ? histogram->min : histogram->max;
	if (!histogram->pages)
		return histogram->exact[rank - 1];
	for (unsigned page = 0; page < HISTOGRAM_PAGES; page++)
		for (unsigned step = 0; histogram->pages[page] && step < HISTOGRAM_STEPS; step++) {
			uint64_t middle = step_middle(page, step);

			seen += histogram->pages[page][step];
			if (seen >= rank)
				return MAX(MIN(middle, histogram->max), histogram->min);
		}
	return histogram->max;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned permille)
{
	return histogram_at_rank(
		histogram,
		(uint64_t)(((unsigned __int128)histogram->count * permille + 999) / 1000));
}

uint64_t histogram_mean(const struct histogram *histogram)
{
	double mean = histogram->count ? histogram->sum / (double)histogram->count + 0.5 : 0;

	return mean < (double)histogram->max ? (uint64_t)mean : histogram->max;
}

uint64_t histogram_half_holders(const struct histogram *histogram)
{
	double left = histogram->sum / 2;
	uint64_t holders = 0;

	while (!histogram->pages && left > 0 && holders < histogram->count)
		left -= (double)histogram->exact[histogram->count - ++holders];
	for (unsigned page = histogram->pages ? HISTOGRAM_PAGES : 0; page--;)
		for (unsigned step = histogram->pages[page] ? HISTOGRAM_STEPS : 0;
		     left > 0 && step--;) {
			uint64_t count = histogram->pages[page][step];
			double value = (double)step_middle(page, step);

			holders +=
				(double)count * value > left ? (uint64_t)(left / value) + 1 : count;
			left -= (double)count * value;
		}
	return holders;
}

void histogram_buckets(const struct histogram *histogram, uint64_t counts[HISTOGRAM_BUCKETS])
{
	memset(counts, 0, HISTOGRAM_BUCKETS * sizeof(*counts));
	for (uint64_t i = 0; !histogram->pages && i < histogram->count; i++)
		counts[bucket_of(histogram->exact[i])]++;
	for (unsigned page = 0; histogram->pages && page < HISTOGRAM_PAGES; page++)
		for (unsigned step = 0; histogram->pages[page] && step < HISTOGRAM_STEPS; step++)
			counts[bucket_of(step_middle(page, step))] += histogram->pages[page][step];
}
