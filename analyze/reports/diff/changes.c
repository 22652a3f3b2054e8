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
				     enum measure measure, enum side side)
{
	const struct measures *measures = &subject->sides[side];
	double exposure_s =
		(double)side_exposure_ns(judging->sides, side, subject->kind) / NS_PER_S;

	if (measure != PER_SECOND)
		return batch_means_estimate(&measures->each,
					    (subject->root ?: subject)->sides[side].exact);
	if (!exposure_s)
		return (struct estimate){ 0 };

	struct estimate load =
		estimate_scaled(batch_means_estimate(&measures->load, judging->duration_ns[side]),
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

static struct change change_judge(const struct judging *judging, const struct subject *subject,
				  enum measure measure)
{
	struct estimate before = side_estimate(judging, subject, measure, BEFORE);
	struct estimate after = side_estimate(judging, subject, measure, AFTER);
	struct change change = { subject,
				 0,
				 measure,
				 { before.value, after.value },
				 difference_interval(before, after, judging->comparisons),
				 UNCLEAR };
	double base = fmin(before.value, after.value);

	if (measure == PER_CALL)
		base = fmax(base,
			    ROOT_SHARE *
				    side_estimate(judging, subject->root, PER_SPAN, BEFORE).value);
	if (change.interval.known && change.interval.low > judging->threshold * base)
		change.direction = WORSE;
	if (change.interval.known && change.interval.high < -judging->threshold * base)
		change.direction = BETTER;
	change.impact_ns = (after.value - before.value) *
			   (measure == PER_SECOND ? 1 : rate_of(judging, subject));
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

	return load.direction == UNCLEAR && each.interval.known ? each : load;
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
	order = order ?: COMPARE(fabs(b->impact_ns), fabs(a->impact_ns));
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
