// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/changes.h"

#include <math.h>

#include "base/units.h"

/* A part of a tree must also move its root by this much of the threshold. */
#define ROOT_SHARE 0.2

struct judging {
	double threshold;
	u64 comparisons;
	u64 duration_ns[SIDE_COUNT];
	const struct sides *sides;
	bool calls_sampled; /* so that how often they were seen says nothing */
};

static struct estimate side_estimate(const struct judging *judging, const struct subject *subject,
				     enum measure measure, enum basis basis, enum side side)
{
	const struct measures *measures = &subject->sides[side];
	double exposure_s =
		(double)side_exposure_ns(judging->sides, side, subject->kind) / NS_PER_S;

	if (measure != PER_SECOND)
		return batch_means_estimate(&measures->each[basis],
					    (subject->root ?: subject)->sides[side].exact);
	if (!exposure_s)
		return (struct estimate){ 0 };

	struct estimate load = estimate_scaled(
		batch_means_estimate(&measures->load[basis], judging->duration_ns[side]),
		(double)judging->duration_ns[side] / exposure_s);

	/* A few samples can fall evenly by luck; they are never surer than their count allows. */
	if (subject->kind->properties & PROPERTY_SAMPLE && measures->all.count)
		load.variance =
			fmax(load.variance, load.value * load.value / (double)measures->all.count);
	return load;
}

/* How many times each second a change in the mean is paid: as often as both sides paid it. */
static double rate_of(const struct judging *judging, const struct subject *subject)
{
	double rate = INFINITY;

	for (enum side side = 0; side < SIDE_COUNT; side++)
		rate = fmin(rate, (double)(subject->root ?: subject)->sides[side].all.count *
					  NS_PER_S / (double)judging->duration_ns[side]);
	return rate;
}

static struct figures figures_find(const struct judging *judging, const struct subject *subject,
				   enum measure measure, enum basis basis)
{
	struct estimate before = side_estimate(judging, subject, measure, basis, BEFORE);
	struct estimate after = side_estimate(judging, subject, measure, basis, AFTER);

	before.value = fmax(before.value, 0);
	after.value = fmax(after.value, 0);
	return (struct figures){ { before.value, after.value },
				 difference_interval(before, after, judging->comparisons),
				 (after.value - before.value) *
					 (measure == PER_SECOND ? 1 : rate_of(judging, subject)) };
}

static struct change change_judge(const struct judging *judging, const struct subject *subject,
				  enum measure measure)
{
	enum basis basis = subject->root ? BASIS_CORRECTED : BASIS_MEASURED;
	struct change change = { subject,
				 0,
				 measure,
				 figures_find(judging, subject, measure, basis),
				 figures_find(judging, subject, measure, BASIS_MEASURED),
				 UNCLEAR };
	const struct interval *interval = &change.judged.interval;
	double base = fmin(change.judged.values_ns[BEFORE], change.judged.values_ns[AFTER]);

	if (measure == PER_CALL)
		base = fmax(base, ROOT_SHARE * side_estimate(judging, subject->root, PER_SPAN,
							     basis, BEFORE)
						       .value);
	if (interval->known && interval->low > judging->threshold * base)
		change.direction = WORSE;
	if (interval->known && interval->high < -judging->threshold * base)
		change.direction = BETTER;
	return change;
}

/* Whether each span takes longer is asked first; and then whether they add up to more. */
static struct change subject_judge(const struct judging *judging, const struct subject *subject)
{
	if (subject_is_part(subject))
		return change_judge(judging, subject, PER_CALL);

	struct change each = change_judge(judging, subject, PER_SPAN);

	if (each.direction != UNCLEAR ||
	    (subject->kind->properties & PROPERTY_NESTS && judging->calls_sampled))
		return each;

	struct change load = change_judge(judging, subject, PER_SECOND);

	return load.direction == UNCLEAR && each.judged.interval.known ? each : load;
}

/* Among several kinds, a wait is more often an effect than a cause. */
static bool is_effect(const struct subject *subject)
{
	return subject->kind->properties & WAIT_PROPERTIES;
}

static int change_order(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = COMPARE(a->direction, b->direction);

	order = order ?: COMPARE(is_effect(a->subject), is_effect(b->subject));
	order = order ?: COMPARE(fabs(b->judged.impact_ns), fabs(a->judged.impact_ns));
	return order ?: COMPARE(a->order, b->order);
}

struct changes changes_find(const struct comparison *comparison, double threshold)
{
	const struct sides *sides = comparison->sides;
	struct judging judging = { .threshold = threshold, .sides = sides };
	struct changes changes = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		judging.duration_ns[side] = side_duration_ns(sides, side);
	vec_each(&sides->analysis->result.captures, capture)
		judging.calls_sampled |= (*capture)->bursts || comparison->unlike_calls ||
					 comparison->unsettled_calls ||
					 (*capture)->coverage[SOURCE_calls].one_in > 1;
	vec_each(&comparison->subjects, slot) {
		const struct subject *subject = *slot;

		if (!kinds_have(&comparison->kinds, subject->kind))
			continue;
		vec_push(&changes, (struct change){ subject });
		judging.comparisons +=
			subject_is_part(subject) || subject->kind->properties & PROPERTY_SAMPLE ? 1
												: 2;
	}
	vec_each(&changes, change) {
		*change = subject_judge(&judging, change->subject);
		change->order = (size_t)(change - changes.items);
	}
	vec_sort(&changes, change_order);
	return changes;
}

const char *change_verdict(const struct change *change)
{
	bool worse = change->direction == WORSE;

	if (change->direction == UNCLEAR)
		return "unclear";
	if (!change->subject->sides[worse ? BEFORE : AFTER].all.count)
		return worse ? "new" : "gone";
	if (change->measure == PER_SECOND)
		return worse ? "more" : "less";
	return worse ? "slower" : "faster";
}
