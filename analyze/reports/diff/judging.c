// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/judging.h"

#include <math.h>

#include "base/units.h"

/* A part of a tree must also move its root by this much of the threshold, and a tail its mean. */
#define ROOT_SHARE 0.2

#define TAIL_SHARE 0.01
#define TAIL_FROM_SPANS 200
/* Tails vary more than means do, from run to run. */
#define TAIL_THRESHOLDS 5
/* Slow spans come in clusters, which leaves fewer independent ones than there seem to be. */
#define TAIL_CLUSTER 2

double judging_scale(const struct judging *judging, const struct kind_info *kind, enum side side)
{
	const u64 exposure_ns = side_exposure_ns(judging->sides, side, kind);
	const double rate = judging->requests->kind ? requests_rate(judging->requests, side) : 1;

	return exposure_ns ? NS_PER_S / (double)exposure_ns / rate : 0;
}

static struct estimate load_estimate(const struct judging *judging, const struct subject *subject,
				     enum basis basis, enum side side)
{
	const struct measures *measures = &subject->sides[side];
	const struct requests *requests = judging->requests;
	const u64 duration_ns = judging->duration_ns[side];
	const double scale = judging_scale(judging, subject->kind, side);
	struct estimate load =
		requests->kind
			? estimate_scaled(batch_means_ratio(&measures->load[basis],
							    &requests->arrivals[side], duration_ns),
					  (double)requests->counts[side] * scale)
			: estimate_scaled(batch_means_estimate(&measures->load[basis], duration_ns),
					  (double)duration_ns * scale);

	/* A few samples can fall evenly by luck; they are never surer than their count allows. */
	if (subject->kind->properties & PROPERTY_SAMPLE && measures->all.count)
		load.variance =
			fmax(load.variance, load.value * load.value / (double)measures->all.count);
	return load;
}

static struct estimate side_estimate(const struct judging *judging, const struct subject *subject,
				     enum measure measure, enum basis basis, enum side side)
{
	if (measure == PER_SECOND || measure == PER_REQUEST)
		return load_estimate(judging, subject, basis, side);
	return batch_means_estimate(&subject->sides[side].each[basis],
				    (subject->root ?: subject)->sides[side].exact);
}

/* How many times each second a change in @measure is paid: as often as both sides paid it. */
static double rate_of(const struct judging *judging, const struct subject *subject,
		      enum measure measure)
{
	double rate = INFINITY;

	if (measure == PER_SECOND)
		return 1;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		rate = fmin(rate,
			    measure == PER_REQUEST
				    ? requests_rate(judging->requests, side)
				    : (double)(subject->root ?: subject)->sides[side].all.count *
					      NS_PER_S / (double)judging->duration_ns[side]);
	return measure == AT_TAIL ? rate * TAIL_SHARE : rate;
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
					 rate_of(judging, subject, measure) };
}

static double smaller_ns(const struct figures *figures)
{
	return fmin(figures->values_ns[BEFORE], figures->values_ns[AFTER]);
}

static enum direction direction_beyond(const struct interval *interval, double least_ns)
{
	if (interval->known && interval->low > least_ns)
		return WORSE;
	return interval->known && interval->high < -least_ns ? BETTER : UNCLEAR;
}

static enum basis best_basis(const struct subject *subject)
{
	return subject->root ? BASIS_CORRECTED : BASIS_MEASURED;
}

static struct change change_judge(const struct judging *judging, const struct subject *subject,
				  enum measure measure)
{
	const enum basis basis = best_basis(subject);
	struct change change = { subject, measure, figures_find(judging, subject, measure, basis),
				 figures_find(judging, subject, measure, BASIS_MEASURED) };
	double base = smaller_ns(&change.judged);

	if (measure == PER_CALL)
		base = fmax(base, ROOT_SHARE * side_estimate(judging, subject->root, PER_SPAN,
							     basis, BEFORE)
						       .value);
	change.direction = direction_beyond(&change.judged.interval, judging->threshold * base);
	return change;
}

/* The interval runs between the ranks at which each side's true percentile may lie. */
static struct change tail_judge(const struct judging *judging, const struct subject *subject)
{
	struct change change = { subject, AT_TAIL, .judged.interval.known = true };
	struct figures *figures = &change.judged;
	double lows[SIDE_COUNT], highs[SIDE_COUNT], mean_ns = INFINITY;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct histogram *durations = &subject->sides[side].durations;
		const double count = (double)durations->count,
			     rank = ceil(count * (1 - TAIL_SHARE));
		const double margin =
			joint_bound(judging->comparisons) * sqrt(TAIL_CLUSTER * count * TAIL_SHARE);

		figures->values_ns[side] = (double)histogram_percentile(durations, 990);
		figures->interval.known &= durations->count >= TAIL_FROM_SPANS;
		lows[side] = (double)histogram_at_rank(durations, (u64)fmax(rank - margin, 0));
		highs[side] = (double)histogram_at_rank(durations, (u64)(rank + margin));
		mean_ns = fmin(mean_ns, (double)histogram_mean(durations));
	}
	figures->interval.low = lows[AFTER] - highs[BEFORE];
	figures->interval.high = highs[AFTER] - lows[BEFORE];
	figures->impact_ns = figures_difference_ns(figures) * rate_of(judging, subject, AT_TAIL);
	change.measured = *figures;
	change.direction = direction_beyond(
		&figures->interval, judging->threshold * fmax(TAIL_THRESHOLDS * smaller_ns(figures),
							      ROOT_SHARE * mean_ns / TAIL_SHARE));
	return change;
}

/*
 * Spans may take longer and yet add up to less, if they became fewer. Where @load went the other
 * way by more than the threshold, that is the change. Otherwise @each stands, and adds what @load
 * does.
 */
static struct change reconciled(const struct judging *judging, struct change each,
				const struct change *load)
{
	if (each.judged.impact_ns * load->judged.impact_ns >= 0)
		return each;
	if (fabs(figures_difference_ns(&load->judged)) >
	    judging->threshold * smaller_ns(&load->judged))
		return *load;
	each.judged.impact_ns = load->judged.impact_ns;
	each.measured.impact_ns = load->measured.impact_ns;
	each.is_offset = true;
	return each;
}

/* Whether each span takes longer is asked first; then whether they add up to more; then @tail. */
static struct change measure_choose(const struct judging *judging, const struct subject *subject,
				    const struct change *tail)
{
	if (subject_is_part(subject))
		return change_judge(judging, subject, PER_CALL);

	const struct change each = change_judge(judging, subject, PER_SPAN);

	if (subject->kind->properties & PROPERTY_NESTS && judging->calls_sampled)
		return each;

	const struct change load =
		change_judge(judging, subject, judging->requests->kind ? PER_REQUEST : PER_SECOND);

	if (each.direction != UNCLEAR && !judging->requests->kind)
		return reconciled(judging, each, &load);
	if (load.direction != UNCLEAR)
		return load;
	/* A call's tail is corrected, and so has no place among the measured figures. */
	if (tail->direction != UNCLEAR && !subject->root)
		return reconciled(judging, *tail, &load);
	return each.judged.interval.known && !judging->requests->kind
		       ? reconciled(judging, each, &load)
		       : load;
}

unsigned subject_comparisons(const struct subject *subject)
{
	if (subject->kind->properties & PROPERTY_SAMPLE)
		return subject->whole ||
		       subject->sides[BEFORE].all.count + subject->sides[AFTER].all.count >=
			       TESTED_FROM_SAMPLES;
	if (subject_is_part(subject))
		return 1;
	return MIN(subject->sides[BEFORE].exact, subject->sides[AFTER].exact) < TAIL_FROM_SPANS ? 2
												: 3;
}

struct change subject_judge(const struct judging *judging, const struct subject *subject)
{
	const struct change tail = tail_judge(judging, subject);
	struct change change = measure_choose(judging, subject, &tail);

	change.tail = tail.judged;
	change.tail_direction = tail.direction;
	change.weight = fabs(figures_difference_ns(&change.judged)) *
			rate_of(judging, subject, change.measure);
	return change;
}

const char *change_verdict(const struct change *change)
{
	bool worse = change->direction == WORSE;

	if (change->direction == UNCLEAR)
		return "unclear";
	if (!change->subject->sides[worse ? BEFORE : AFTER].all.count)
		return worse ? "new" : "gone";
	if (change->measure == PER_SECOND || change->measure == PER_REQUEST)
		return worse ? "more" : "less";
	return worse ? "slower" : "faster";
}
