// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/changes.h"

#include <math.h>

#include "analyze/reports/diff/callers.h"

/* Where CPUs are full, each increase has a decrease of its size. The increase is then the news. */
#define DECREASE_LEADS_FROM 1.25
#define SPARE_CHANGES 4096

static int change_order(const void *left, const void *right, void *context)
{
	const struct change *a = left, *b = right;
	const enum direction lead = *(const enum direction *)context;
	int order = COMPARE(b->direction == lead, a->direction == lead);

	order = order ?: COMPARE(a->direction, b->direction);
	order = order ?: COMPARE(subject_is_effect(a->subject), subject_is_effect(b->subject));
	order = order ?: COMPARE(b->weight, a->weight);
	return order ?: COMPARE(a->order, b->order);
}

static void changes_sort(struct changes *changes)
{
	if (changes->count)
		qsort_r(changes->items, changes->count, sizeof(*changes->items), change_order,
			&changes->lead);
}

static void unclear_prune(struct changes *changes, size_t limit)
{
	size_t kept = 0, unclear = 0;

	changes_sort(changes);
	vec_each(changes, change)
		if (change->direction != UNCLEAR || change->tail_direction != UNCLEAR ||
		    change->subject->whole || unclear++ < limit)
			changes->items[kept++] = *change;
	changes->omitted += changes->count - kept;
	changes->count = kept;
}

/* That of its first row, or what the totals say if that is more. Run queues vary too much to count.
 */
static double direction_weight(const struct changes *changes, enum direction direction)
{
	double first = 0, totals = 0;

	vec_each(changes, change) {
		first = first ?: change->direction == direction ? change->weight : 0;
		if (change->subject->whole && change->direction != UNCLEAR &&
		    !(change->subject->kind->properties & PROPERTY_QUEUED))
			totals += change->direction == direction ? change->weight : -change->weight;
	}
	return fmax(first, totals);
}

static struct judging judging_of(const struct comparison *comparison,
				 const struct requests *requests, double threshold)
{
	const struct sides *sides = comparison->sides;
	struct judging judging = { sides, requests, threshold };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		judging.duration_ns[side] = side_duration_ns(sides, side);
	vec_each(&sides->analysis->result.captures, capture)
		judging.calls_sampled |= (*capture)->bursts || comparison->unlike_calls ||
					 comparison->unsettled_calls ||
					 (*capture)->coverage[SOURCE_calls].one_in > 1;
	vec_each(&comparison->subjects, subject)
		if (kinds_have(&comparison->kinds, (*subject)->kind))
			judging.comparisons += subject_comparisons(*subject);
	return judging;
}

struct changes changes_find(const struct comparison *comparison, const struct requests *requests,
			    double threshold, size_t limit)
{
	const struct judging judging = judging_of(comparison, requests, threshold);
	struct changes changes = { .lead = WORSE };
	size_t kept = 0;

	vec_each(&comparison->subjects, subject) {
		const size_t first = changes.count;

		if (!kinds_have(&comparison->kinds, (*subject)->kind))
			continue;
		vec_push(&changes, subject_judge(&judging, *subject));
		callers_compare(&changes, judging, *subject);
		for (size_t i = first; i < changes.count; i++)
			changes.items[i].order = changes.omitted + i;
		if (limit == SIZE_MAX || changes.count < 2 * kept + SPARE_CHANGES)
			continue;
		unclear_prune(&changes, limit);
		kept = changes.count;
	}
	changes_sort(&changes);
	if (direction_weight(&changes, BETTER) >
	    DECREASE_LEADS_FROM * direction_weight(&changes, WORSE)) {
		changes.lead = BETTER;
		changes_sort(&changes);
	}
	return changes;
}

void changes_release(struct changes *changes)
{
	vec_each(&changes->functions, subject)
		subject_free(*subject);
	vec_release(&changes->functions);
	vec_release(changes);
}
