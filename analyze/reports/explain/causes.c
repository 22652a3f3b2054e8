// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/explain/causes.h"

#include <math.h>

#include "analyze/render/values.h"
#include "base/units.h"
#include "replay/spans/frames.h"

/* A part of the time counts if it holds this share of the extra time, */
#define MIN_TIME_SHARE 0.1
/* and slowed down this much more than the rest did. Noise slows every part alike. */
#define MIN_DISPROPORTION 1.5
/* A function gives way to those beneath it when they hold this share of its extra time. */
#define PASSED_DOWN 0.7
/* A trait counts if it accounts for this share of the slow spans, */
#define MIN_SPAN_SHARE 0.25
/* and chance would show any trait so clearly less often than this. */
#define FALSE_ALARMS 0.001
#define STACK_FRAMES_NAMED 5
#define UNLIKE_WAITS_MAX 4

void causes_release(struct causes *causes)
{
	vec_each(causes, cause)
		free(cause->description);
	vec_release(causes);
}

static double mean_ns(const struct contrast *contrast, enum cohort cohort)
{
	return contrast_mean(contrast, contrast->total_ns, cohort);
}

static double extra_ns(const struct contrast *contrast)
{
	return mean_ns(contrast, COHORT_SLOW) - mean_ns(contrast, COHORT_TYPICAL);
}

double contrast_ratio(const struct contrast *contrast)
{
	if (!contrast->spans[COHORT_SLOW] || !contrast->spans[COHORT_TYPICAL])
		return 1;
	return mean_ns(contrast, COHORT_SLOW) / fmax(mean_ns(contrast, COHORT_TYPICAL), 1);
}

static double log_choose(u64 n, u64 k)
{
	int sign;

	return lgamma_r((double)n + 1, &sign) - lgamma_r((double)k + 1, &sign) -
	       lgamma_r((double)(n - k) + 1, &sign);
}

/* Fisher's exact test: the chance that so many of the spans that have it would be slow ones. */
static double chance_of(const struct contrast *contrast, const u64 having[COHORT_COUNT])
{
	u64 slow = contrast->spans[COHORT_SLOW], all = slow + contrast->spans[COHORT_TYPICAL];
	u64 marked = having[COHORT_SLOW] + having[COHORT_TYPICAL];
	double chance = 0;

	for (u64 k = having[COHORT_SLOW]; k <= MIN(marked, slow); k++) {
		double term = exp(log_choose(marked, k) + log_choose(all - marked, slow - k) -
				  log_choose(all, slow));

		chance += term;
		if (term <= chance * 1e-6)
			break;
	}
	return chance;
}

/* The share of the slow spans that have it, beyond those that would have had it anyway. */
static double span_share(const struct contrast *contrast, const u64 having[COHORT_COUNT])
{
	double slow = contrast_mean(contrast, having, COHORT_SLOW);
	double typical = contrast_mean(contrast, having, COHORT_TYPICAL);

	return typical < 1 ? (slow - typical) / (1 - typical) : 0;
}

static bool marks_the_slow(const struct contrast *contrast, const u64 having[COHORT_COUNT])
{
	double tests = (double)(contrast->traits.count + contrast->stalls.count);

	return span_share(contrast, having) >= MIN_SPAN_SHARE &&
	       chance_of(contrast, having) * tests < FALSE_ALARMS;
}

static struct cause timed_cause(const struct contrast *contrast, const char *type,
				const u64 total_ns[COHORT_COUNT],
				const u64 measured_ns[COHORT_COUNT], const u64 spans[COHORT_COUNT])
{
	struct cause cause = { type, .spans = { spans[0], spans[1] }, .timed = true };

	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++) {
		cause.mean_ns[cohort] = contrast_mean(contrast, total_ns, cohort);
		cause.measured_ns[cohort] = contrast_mean(contrast, measured_ns, cohort);
	}
	cause.share =
		(cause.mean_ns[COHORT_SLOW] - cause.mean_ns[COHORT_TYPICAL]) / extra_ns(contrast);
	return cause;
}

static bool is_disproportionate(const struct contrast *contrast, const struct cause *cause)
{
	double slow_rest = mean_ns(contrast, COHORT_SLOW) - cause->mean_ns[COHORT_SLOW];
	double typical_rest = mean_ns(contrast, COHORT_TYPICAL) - cause->mean_ns[COHORT_TYPICAL];

	if (cause->share < MIN_TIME_SHARE)
		return false;
	/* What typical spans hardly have is no mere noise, whatever else is larger. */
	if (cause->mean_ns[COHORT_SLOW] > 10 * cause->mean_ns[COHORT_TYPICAL] &&
	    cause->mean_ns[COHORT_TYPICAL] < MIN_TIME_SHARE * mean_ns(contrast, COHORT_TYPICAL) &&
	    2 * cause->spans[COHORT_TYPICAL] < contrast->spans[COHORT_TYPICAL])
		return true;
	return typical_rest >= 1 &&
	       cause->mean_ns[COHORT_SLOW] * typical_rest >=
		       MIN_DISPROPORTION * cause->mean_ns[COHORT_TYPICAL] * slow_rest;
}

static char *stall_describe(const struct stall *stall, const struct stall_part *part)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (stall->key.type == STEP_RUNQ)
		buffer_add_string(&text, "waiting for a CPU");
	else if (stall->key.type == STEP_INTERRUPT)
		buffer_printf(&text, "the interrupt %s",
			      stall->key.name ? stall->key.name->bytes : "?");
	else
		buffer_add_string(&text, "blocked");
	if (stall->key.place)
		buffer_printf(&text, " in %s", stall->key.place->bytes);
	if (part->within && part->within != stall->key.place)
		buffer_printf(&text, ", under %s", part->within->bytes);
	if (2 * part->times.recorder_ns > part->times.total_ns[COHORT_SLOW])
		buffer_add_string(&text, ", mostly because krec itself was running");
	if (part->waker)
		buffer_printf(&text, ", woken by %s", part->waker->bytes);
	return xstrdup(buffer_string(&text));
}

/* All of @stall, with the function that has most of its time, and the waker that has most there. */
static struct stall_part stall_whole(const struct stall *stall)
{
	struct stall_part whole = { .times = stall->times };
	const u64 total_ns = stall->times.total_ns[COHORT_SLOW];

	vec_each(&stall->parts, part) {
		u64 within_ns = 0, waker_ns = 0;

		vec_each(&stall->parts, other) {
			within_ns += other->within == part->within
					     ? other->times.total_ns[COHORT_SLOW]
					     : 0;
			waker_ns += other->waker == part->waker ? other->times.total_ns[COHORT_SLOW]
								: 0;
		}
		if (2 * part->times.total_ns[COHORT_SLOW] > total_ns)
			return (struct stall_part){ part->within, part->waker, stall->times };
		if (2 * within_ns > total_ns)
			whole = (struct stall_part){ part->within, NULL, stall->times };
		else if (2 * waker_ns > total_ns && !whole.within)
			whole.waker = part->waker;
	}
	return whole;
}

static struct cause part_cause(const struct contrast *contrast, const struct stall *stall,
			       const struct stall_part *part)
{
	struct cause cause =
		timed_cause(contrast, step_type_name(stall->key.type), part->times.total_ns,
			    part->times.measured_ns, part->times.spans);

	cause.subject =
		value_text(stall->key.type == STEP_BLOCKED ? stall->key.place : stall->key.name);
	cause.waker = part->waker;
	return cause;
}

/* One huge outlier can hide the time of what most slow spans share, and what is enough to make them
 * slow. */
static bool is_common_cause(const struct contrast *contrast, const struct cause *cause)
{
	const double each_ns = cause->mean_ns[COHORT_SLOW] * (double)contrast->spans[COHORT_SLOW] /
			       (double)MAX(cause->spans[COHORT_SLOW], 1);

	return cause->share > 0 && marks_the_slow(contrast, cause->spans) &&
	       each_ns >= MIN_TIME_SHARE * ((double)contrast->slow_from_ns -
					    mean_ns(contrast, COHORT_TYPICAL));
}

static void part_judge(const struct contrast *contrast, const struct stall *stall,
		       const struct stall_part *part, struct causes *causes)
{
	struct cause cause = part_cause(contrast, stall, part);

	if (!is_disproportionate(contrast, &cause) && !is_common_cause(contrast, &cause))
		return;
	cause.description = stall_describe(stall, part);
	vec_push(causes, cause);
}

/* Waits in one kernel function are unlike if a few large parts, and no single one, make them up. */
static bool is_of_unlike_waits(const struct contrast *contrast, const struct stall *stall)
{
	double held = 0;
	unsigned large = 0;

	vec_each(&stall->parts, part) {
		const struct cause cause = part_cause(contrast, stall, part);

		large += is_disproportionate(contrast, &cause);
		held += is_disproportionate(contrast, &cause) ? cause.share : 0;
	}
	return stall->key.type == STEP_BLOCKED && large > 1 && large <= UNLIKE_WAITS_MAX &&
	       held >= PASSED_DOWN * part_cause(contrast, stall,
						&(struct stall_part){ .times = stall->times })
					     .share;
}

static void stalls_judge(const struct contrast *contrast, struct causes *causes)
{
	map_each(&contrast->stalls, slot) {
		const struct stall *stall = slot->value;
		const struct stall_part whole = stall_whole(stall);

		if (!is_of_unlike_waits(contrast, stall))
			part_judge(contrast, stall, &whole, causes);
		else
			vec_each(&stall->parts, part)
				part_judge(contrast, stall, part, causes);
	}
}

/* @typical is NULL for a function that typical calls never reach. */
static struct cause node_cause(const struct contrast *contrast, const struct call_node *slow,
			       const struct call_node *typical, bool own)
{
	const struct value subject = value_text(slow->key.name);
	const struct call_node *nodes[COHORT_COUNT] = { slow, typical };
	u64 total_ns[COHORT_COUNT] = { 0 }, measured_ns[COHORT_COUNT] = { 0 },
	    spans[COHORT_COUNT] = { 0 };

	for (enum cohort cohort = 0; cohort < COHORT_COUNT && nodes[cohort]; cohort++) {
		total_ns[cohort] =
			own ? nodes[cohort]->corrected_own_cpu_ns : nodes[cohort]->corrected_cpu_ns;
		measured_ns[cohort] =
			(own ? nodes[cohort]->own_ns : nodes[cohort]->whole_ns)[STEP_CALL];
		spans[cohort] = nodes[cohort]->roots;
	}

	struct cause cause =
		timed_cause(contrast, own ? "self" : "child", total_ns, measured_ns, spans);

	cause.subject = subject;
	return cause;
}

static char *child_describe(const struct contrast *contrast, const struct call_node *parent,
			    const struct call_node *slow, const struct call_node *typical)
{
	double slow_calls = (double)slow->calls / (double)contrast->spans[COHORT_SLOW];
	double typical_calls =
		typical ? (double)typical->calls / (double)contrast->spans[COHORT_TYPICAL] : 0;
	AUTO_FREE char *name = step_key_describe(&slow->key);
	AUTO_FREE char *caller = step_key_describe(&parent->key);

	if (!typical)
		return xasprintf("%s, under %s, which typical calls never reach", name, caller);
	if (slow->calls && slow_calls >= MIN_DISPROPORTION * typical_calls)
		return xasprintf("%s, under %s, is called more: %.3g times against %.3g", name,
				 caller, slow_calls, typical_calls);
	return xasprintf("%s, under %s, runs longer", name, caller);
}

/* Blames the deepest functions that still hold the extra time. Returns the share that they hold. */
static double children_judge(const struct contrast *contrast, const struct call_node *slow,
			     const struct call_node *typical, struct causes *causes)
{
	double held = 0;

	vec_each(&slow->children, slot) {
		const struct call_node *child = *slot,
				       *peer = typical ? node_find(typical, &child->key) : NULL;
		struct cause cause = node_cause(contrast, child, peer, false);
		size_t first = causes->count;

		if (child->key.type != STEP_CALL || cause.share < MIN_TIME_SHARE)
			continue;

		double beneath = children_judge(contrast, child, peer, causes);
		/* A new path is named at its start, where the decision to take it was made. */
		bool passed_down = peer && beneath >= PASSED_DOWN * cause.share;

		if (passed_down || !is_disproportionate(contrast, &cause)) {
			held += beneath;
			continue;
		}
		while (causes->count > first)
			free(causes->items[--causes->count].description);
		cause.description = child_describe(contrast, slow, child, peer);
		vec_push(causes, cause);
		held += cause.share;
	}
	return held;
}

static void trees_judge(const struct contrast *contrast, struct causes *causes)
{
	const struct call_node *slow = &contrast->trees[COHORT_SLOW].root;
	const struct call_node *typical = &contrast->trees[COHORT_TYPICAL].root;

	if (!slow->calls || !typical->calls)
		return;
	children_judge(contrast, slow, typical, causes);

	struct cause own = node_cause(contrast, slow, typical, true);

	if (slow->self_ns == slow->total_ns || !is_disproportionate(contrast, &own))
		return;
	own.description =
		xasprintf("%s itself, or what it calls that was not probed", slow->key.name->bytes);
	vec_push(causes, own);
}

static void range_add(struct buffer *text, struct value low, u64 high)
{
	buffer_add_string(text, " from ");
	value_add_text(text, low);
	buffer_add_string(text, " to under ");
	value_add_text(text, value_of(low.form, high));
}

static char *trait_describe(const struct contrast *contrast, const struct trait *trait)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct value value = trait->value;
	bool ranged =
		value.form == FORM_TIME || value.form == FORM_SIZE || value.form == FORM_COUNT;

	buffer_add_string(&text, trait->field->name);
	if (value.form == FORM_MOMENT) {
		range_add(&text, value, value.bits + contrast->moment_ns);
		buffer_add_string(&text, " s");
	} else if (ranged && value.bits > 1) {
		range_add(&text, value, 2 * value.bits);
	} else if (value.form == FORM_STACK) {
		for (u32 i = 0; i < MIN(value.stack->count, STACK_FRAMES_NAMED); i++)
			buffer_printf(&text, "%s%s", i ? " < " : " is ",
				      frame_name(value.stack->frames[i])->bytes);
	} else {
		buffer_add_string(&text, " is ");
		value_add_text(&text, value);
	}
	return xstrdup(buffer_string(&text));
}

/* One thread is also one process, one name and one cgroup: the first in a family says it best. */
static bool field_restates(const struct field_info *field, const struct field_info *earlier)
{
	static const struct {
		u8 family, rank;
	} kin[FIELD_COUNT] = {
		[FIELD_host] = { 1, 0 },      [FIELD_capture] = { 1, 1 },
		[FIELD_comm] = { 1, 2 },      [FIELD_pid] = { 1, 3 },
		[FIELD_tid] = { 1, 4 },	      [FIELD_cgroup] = { 1, 5 },
		[FIELD_title] = { 1, 6 },     [FIELD_rival] = { 5, 0 },
		[FIELD_rival_tid] = { 5, 1 }, [FIELD_quota_cgroup] = { 6, 0 },
		[FIELD_quota] = { 6, 1 },     [FIELD_site] = { 3, 1 },
		[FIELD_waker] = { 2, 0 },     [FIELD_waker_tid] = { 2, 1 },
		[FIELD_name] = { 3, 0 },      [FIELD_stack] = { 3, 2 },
		[FIELD_device] = { 4, 0 },    [FIELD_partition] = { 4, 1 },
	};
	const size_t length = strlen(earlier->name);

	if (!strncmp(field->name, earlier->name, length) &&
	    !strcmp(field->name + length, ARGUMENT_TEXT_SUFFIX))
		return true;
	return MAX(field->id, earlier->id) < FIELD_COUNT &&
	       kin[field->id].family == kin[earlier->id].family &&
	       kin[field->id].rank > kin[earlier->id].rank;
}

static bool is_restated(const struct contrast *contrast, const struct trait *trait)
{
	map_each(&contrast->traits, slot) {
		const struct trait *other = slot->value;
		/* Many kinds take their name from another field. */
		bool names_it = trait->field == FIELD_OF(name) && other->field != FIELD_OF(name) &&
				other->value.bits == trait->value.bits;

		if ((names_it || field_restates(trait->field, other->field)) &&
		    !memcmp(other->spans, trait->spans, sizeof(trait->spans)))
			return true;
	}
	return false;
}

static void traits_judge(const struct contrast *contrast, struct causes *causes)
{
	map_each(&contrast->traits, slot) {
		const struct trait *trait = slot->value;

		if (!marks_the_slow(contrast, trait->spans) || is_restated(contrast, trait))
			continue;
		vec_push(causes,
			 (struct cause){ trait->field->name, trait_describe(contrast, trait),
					 trait->value, .share = span_share(contrast, trait->spans),
					 .spans = { trait->spans[0], trait->spans[1] } });
	}
}

/* Where the time went comes before what merely goes with it, unless it holds little of it. */
static double cause_weight(const struct cause *cause)
{
	if (cause->timed)
		return cause->share + (cause->share >= 0.5);
	/* Whatever lasts a while also marks a range of time. */
	return strcmp(cause->type, "time") ? cause->share : cause->share / 2;
}

static int cause_order(const void *first, const void *second)
{
	const struct cause *a = first, *b = second;

	return COMPARE(cause_weight(b), cause_weight(a))
		       ?: COMPARE(a->spans[COHORT_TYPICAL], b->spans[COHORT_TYPICAL])
				  ?: strcmp(a->description, b->description);
}

struct causes causes_find(const struct contrast *contrast)
{
	struct causes causes = { 0 };

	if (contrast_ratio(contrast) < SLOWER_AT_LEAST)
		return causes;
	stalls_judge(contrast, &causes);
	trees_judge(contrast, &causes);
	traits_judge(contrast, &causes);
	vec_sort(&causes, cause_order);
	return causes;
}
