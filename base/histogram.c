// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/histogram.h"

#include <string.h>

#include "base/alloc.h"

#define EXACT_MAX_VALUES 256
#define INLINE_VALUES 2

static bool is_paged(const struct histogram *histogram)
{
	return histogram->count > EXACT_MAX_VALUES;
}

static uint64_t exact_at(const struct histogram *histogram, uint64_t index)
{
	if (histogram->count > INLINE_VALUES)
		return histogram->exact[index];
	return index ? histogram->max : histogram->min;
}

static unsigned page_of(uint64_t value)
{
	return bucket_of(value >> HISTOGRAM_STEP_BITS);
}

static unsigned step_of(uint64_t value, unsigned page)
{
	return value >> (page ? page - 1 : 0) & (HISTOGRAM_STEPS - 1);
}

static void paged_add(struct histogram *histogram, uint64_t value)
{
	unsigned page = page_of(value);

	if (UNLIKELY(!histogram->pages[page]))
		histogram->pages[page] = xcalloc(HISTOGRAM_STEPS, sizeof(uint64_t));
	histogram->pages[page][step_of(value, page)]++;
}

/* Kept in order, in an array that doubles. */
static void exact_add(struct histogram *histogram, uint64_t value)
{
	uint64_t at = histogram->count;

	if (at < INLINE_VALUES)
		return;
	if (!(at & (at - 1)))
		histogram->exact = xrealloc(histogram->exact, 2 * at * sizeof(uint64_t));
	if (at == INLINE_VALUES) {
		histogram->exact[0] = histogram->min;
		histogram->exact[1] = histogram->max;
	}
	for (; at && histogram->exact[at - 1] > value; at--)
		histogram->exact[at] = histogram->exact[at - 1];
	histogram->exact[at] = value;
}

/* Before the count passes EXACT_MAX_VALUES. */
static void pages_start(struct histogram *histogram)
{
	const struct histogram small = *histogram;

	histogram->pages = xcalloc(HISTOGRAM_PAGES, sizeof(*histogram->pages));
	for (uint64_t i = 0; i < small.count; i++)
		paged_add(histogram, exact_at(&small, i));
	free(small.exact);
}

static __attribute__((noinline)) void any_add(struct histogram *histogram, uint64_t value)
{
	if (histogram->count == EXACT_MAX_VALUES)
		pages_start(histogram);
	if (histogram->count >= EXACT_MAX_VALUES)
		paged_add(histogram, value);
	else
		exact_add(histogram, value);
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->sum += (double)value;
	histogram->count++;
}

/* The usual value has its page, and is no new extreme. */
void histogram_add(struct histogram *histogram, uint64_t value)
{
	const unsigned page = page_of(value);

	if (UNLIKELY(!is_paged(histogram) || !histogram->pages[page] || value < histogram->min ||
		     value > histogram->max))
		return any_add(histogram, value);
	histogram->pages[page][step_of(value, page)]++;
	histogram->sum += (double)value;
	histogram->count++;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	for (uint64_t i = 0; !is_paged(from) && i < from->count; i++)
		histogram_add(into, exact_at(from, i));
	if (!is_paged(from))
		return;
	if (!is_paged(into))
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
	for (unsigned page = 0; is_paged(histogram) && page < HISTOGRAM_PAGES; page++)
		free(histogram->pages[page]);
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
	if (!is_paged(histogram))
		return exact_at(histogram, rank - 1);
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

	while (!is_paged(histogram) && left > 0 && holders < histogram->count)
		left -= (double)exact_at(histogram, histogram->count - ++holders);
	for (unsigned page = is_paged(histogram) ? HISTOGRAM_PAGES : 0; page--;)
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
	for (uint64_t i = 0; !is_paged(histogram) && i < histogram->count; i++)
		counts[bucket_of(exact_at(histogram, i))]++;
	for (unsigned page = 0; is_paged(histogram) && page < HISTOGRAM_PAGES; page++)
		for (unsigned step = 0; histogram->pages[page] && step < HISTOGRAM_STEPS; step++)
			counts[bucket_of(step_middle(page, step))] += histogram->pages[page][step];
}
