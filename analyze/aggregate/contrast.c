// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/contrast.h"

#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/diagnosis/habits.h"
#include "base/histogram.h"
#include "replay/history/stall_log.h"
#include "replay/spans/frames.h"

/* The slow set is the top 1%, but never so few that one span decides everything. */
#define SLOW_MIN_SPANS 5
#define MOMENTS 20
#define MAX_TRAITS 200000
#define MAX_STALL_PARTS 64

/* Fields that only repeat the duration, or that differ in every span. */
#define NOT_TRAITS \
	FIELD_SET(HAS(id), HAS(parent), HAS(partial), HAS(duration), HAS(self), HAS(request), \
		  HAS(args), HAS(sector), HAS(offset), HAS(function), HAS(object), \
		  HAS(waker_stack), HAS(counted), HAS(idle), HAS(layer), HAS(corrected), \
		  HAS(corrected_self))

struct gathering {
	struct contrast *contrast;
	struct histogram durations;
	const struct function *function;
	bool several_functions;
	struct fields fields;
	u64 span_number;
	bool keeps_bursts;
};

void contrast_release(struct contrast *contrast)
{
	map_each(&contrast->stalls, slot) {
		struct stall *stall = slot->value;

		step_key_drop(&stall->key);
		vec_each(&stall->parts, part) {
			name_drop(part->within);
			name_drop(part->waker);
		}
		vec_release(&stall->parts);
	}
	map_release_values(&contrast->stalls);
	map_each(&contrast->traits, slot)
		value_drop(((struct trait *)slot->value)->value);
	map_release_values(&contrast->traits);
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
		call_tree_release(&contrast->trees[cohort]);
}

static bool span_is_usable(const struct gathering *gathering, const struct span *span)
{
	return span_is_exact(span, gathering->keeps_bursts) && span_corrected(span).form &&
	       (!span_is(span, PROPERTY_NESTS) || !call_of(span)->broken);
}

/* A recursive call is a part of the one around it. */
static bool span_is_inner(const struct span *span)
{
	return span_is(span, PROPERTY_NESTS) && call_of(span)->recursive;
}

static void duration_note(void *context, const struct span *span)
{
	struct gathering *gathering = context;

	total_add(&gathering->contrast->all, span);
	if (span_is_inner(span))
		return;
	if (!span_is_usable(gathering, span)) {
		gathering->contrast->left_out++;
		return;
	}
	histogram_add(&gathering->durations, span_corrected(span).bits);
	if (!span_is(span, PROPERTY_NESTS))
		return;
	gathering->several_functions |=
		gathering->function && gathering->function != call_of(span)->function;
	gathering->function = call_of(span)->function;
}

/* The margins make up for the histogram's error, so that equal durations stay together. */
static void ranges_choose(struct contrast *contrast, const struct histogram *durations)
{
	u64 fewest_permille = (SLOW_MIN_SPANS - 1) * UINT64_C(1000) / durations->count;
	u64 slow_ns = histogram_percentile(durations, 1000 - (unsigned)MAX(fewest_permille, 9));
	u64 low_ns = histogram_percentile(durations, 250),
	    high_ns = histogram_percentile(durations, 750);

	contrast->typical_from_ns = low_ns - low_ns / 100;
	contrast->typical_to_ns = high_ns + high_ns / 100;
	contrast->slow_from_ns = MAX(slow_ns - slow_ns / 100, contrast->typical_to_ns + 1);
}

static bool stall_matches(const void *stall, const void *key)
{
	return step_key_equals(&((const struct stall *)stall)->key, key);
}

static struct stall *stall_get(struct contrast *contrast, const struct step_key *key)
{
	struct stall *stall = map_find(&contrast->stalls, step_key_hash(key), stall_matches, key);

	if (!stall) {
		stall = xmemdup(&(struct stall){ *key }, sizeof(*stall));
		step_key_hold(key);
		map_add(&contrast->stalls, step_key_hash(key), stall);
	}
	return stall;
}

/* NULL if there are too many. */
static struct stall_times *part_get(struct stall *stall, struct text *within, struct text *waker)
{
	vec_each(&stall->parts, part)
		if (part->within == within &&
		    (part->waker == waker || name_family(part->waker) == name_family(waker)))
			return &part->times;
	if (stall->parts.count >= MAX_STALL_PARTS)
		return NULL;
	vec_push(&stall->parts, (struct stall_part){ name_hold(within), name_hold(waker) });
	return &vec_last(&stall->parts).times;
}

static void stall_add(struct gathering *gathering, enum cohort cohort, const struct step *step,
		      struct text *within)
{
	/* Who ends a wait can differ each time, while the cause is one. */
	struct step_key key = step->key;

	if (key.type == STEP_BLOCKED && key.place)
		key.name = NULL;

	struct stall *stall = stall_get(gathering->contrast, &key);
	struct stall_times *sums[] = { &stall->times,
				       part_get(stall, within,
						key.type == STEP_BLOCKED ? step->key.name : NULL) };
	const u64 corrected_ns = within ? step->corrected_ns : step->total_ns;

	for (size_t i = 0; i < ARRAY_SIZE(sums) && sums[i]; i++) {
		sums[i]->recorder_ns += cohort == COHORT_SLOW
						? step->inside_ns - (step->total_ns - corrected_ns)
						: 0;
		sums[i]->total_ns[cohort] += corrected_ns;
		sums[i]->measured_ns[cohort] += step->total_ns;
		sums[i]->spans[cohort] +=
			TAKE_LEAVING(sums[i]->last_span, gathering->span_number) !=
			gathering->span_number;
	}
}

// NOLINTNEXTLINE(misc-no-recursion): replay bounds the depth of calls
static void stalls_add(struct gathering *gathering, enum cohort cohort, const struct step *step,
		       struct text *within)
{
	if (step->key.type != STEP_CALL)
		stall_add(gathering, cohort, step, within);
	step_each_child(step, child)
		stalls_add(gathering, cohort, child,
			   step->key.type == STEP_CALL ? step->key.name : within);
}

static bool trait_matches(const void *value, const void *wanted)
{
	const struct trait *a = value, *b = wanted;

	return a->field == b->field && a->value.form == b->value.form &&
	       a->value.bits == b->value.bits;
}

static struct value trait_value(const struct contrast *contrast, const struct span *span,
				const struct field_info *field)
{
	struct value value = span_field(span, field->id);

	if (value.form == FORM_MOMENT)
		value.bits -= value.bits % contrast->moment_ns;
	else if (value.form == FORM_TIME || value.form == FORM_SIZE)
		value.bits = bucket_low(bucket_of(value.bits));
	else if (value.form == FORM_STACK)
		value.stack = stack_named(value.stack);
	else if (value.form == FORM_HEX && value.bits)
		value = span_word(span, "a pointer");
	else if (field == FIELD_OF(ret) && value.form != FORM_BOOL && value.number > 0)
		value = value_of(FORM_COUNT, bucket_low(bucket_of(value.bits)));
	return value;
}

static void trait_add(struct contrast *contrast, const struct trait *more)
{
	u64 hash = hash_mix(more->field->id, more->value.bits);
	struct trait *trait = map_find(&contrast->traits, hash, trait_matches, more);

	for (enum cohort cohort = 0; trait && cohort < COHORT_COUNT; cohort++)
		trait->spans[cohort] += more->spans[cohort];
	if (trait || !more->value.form || contrast->traits.count >= MAX_TRAITS)
		return;
	value_hold(more->value);
	map_add(&contrast->traits, hash, xmemdup(more, sizeof(*more)));
}

static void parts_add(struct gathering *gathering, enum cohort cohort, const struct span *span)
{
	if (!span_is(span, PROPERTY_NESTS)) {
		AUTO_VEC struct steps inside = stalls_inside(span);

		vec_each(&inside, step)
			stall_add(gathering, cohort, step, NULL);
		return;
	}

	const struct call *call = call_of(span);

	if (call->steps)
		stalls_add(gathering, cohort, call->steps, NULL);
	if (!gathering->several_functions)
		call_tree_add(&gathering->contrast->trees[cohort], call);
}

static void span_gather(void *context, const struct span *span)
{
	struct gathering *gathering = context;
	struct contrast *contrast = gathering->contrast;
	u64 duration_ns = span_corrected(span).bits;
	enum cohort cohort = duration_ns >= contrast->slow_from_ns ? COHORT_SLOW : COHORT_TYPICAL;

	if (span_is_inner(span) || !span_is_usable(gathering, span) ||
	    (cohort == COHORT_TYPICAL &&
	     (duration_ns < contrast->typical_from_ns || duration_ns > contrast->typical_to_ns)))
		return;
	gathering->span_number++;
	u64 from_ns = (cohort == COHORT_SLOW ? contrast->slow_from_ns : contrast->typical_from_ns) +
		      span->duration_ns - duration_ns;

	if (!contrast->spans[cohort]++ || from_ns < contrast->measured_from_ns[cohort])
		contrast->measured_from_ns[cohort] = from_ns;
	contrast->total_ns[cohort] += duration_ns;
	contrast->measured_ns[cohort] += span->duration_ns;
	parts_add(gathering, cohort, span);
	vec_each(&gathering->fields, field) {
		struct trait trait = { *field, trait_value(contrast, span, *field) };

		trait.spans[cohort] = 1;
		trait_add(contrast, &trait);
	}
}

static u64 longest_capture_ns(const struct analysis *analysis)
{
	u64 longest_ns = 0;

	vec_each(&analysis->result.captures, capture)
		longest_ns = MAX(longest_ns, capture_duration_ns(*capture));
	return longest_ns;
}

static bool cohorts_gather(struct gathering *gathering, struct analysis *analysis,
			   struct error *err)
{
	struct contrast *contrast = gathering->contrast;
	bool calls = kinds_any(contrast->kinds, PROPERTY_NESTS);

	/* A call's stack is its path, which says nothing that its depth does not. */
	struct field_set ignored = field_set_with(NOT_TRAITS, calls ? FIELD_OF(stack) : NULL),
			 read = { 0 };
	AUTO_VEC struct fields all = kinds_fields(contrast->kinds);

	vec_each(&all, field)
		if (!field_set_has(&ignored, *field)) {
			vec_push(&gathering->fields, *field);
			read = field_set_with(read, *field);
		}
	contrast->moment_ns = longest_capture_ns(analysis) / MOMENTS + 1;
	ranges_choose(contrast, &gathering->durations);

	struct pass pass = { contrast->kinds, read,	      gathering,    span_gather,
			     .stalls = true,  .trees = calls, .again = true };

	if (!analysis_run(analysis, &pass, err))
		return false;
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
		call_tree_finish(&contrast->trees[cohort]);
	return true;
}

bool contrast_collect(struct contrast *contrast, struct analysis *analysis, struct error *err)
{
	struct gathering gathering = { contrast, .keeps_bursts = analysis->query->bursts };
	struct pass pass = {
		analysis->query->kinds, { { 0 } }, &gathering, duration_note, .again = true
	};
	bool ok = analysis_run(analysis, &pass, err);

	contrast->kinds = pass.kinds;
	contrast->count = gathering.durations.count;
	ok = ok &&
	     (contrast->count < CONTRAST_MIN_SPANS || cohorts_gather(&gathering, analysis, err));
	if (ok && contrast->count && kinds_any(pass.kinds, PROPERTY_NESTS))
		correction_note(analysis, NULL);
	histogram_release(&gathering.durations);
	vec_release(&gathering.fields);
	return ok;
}

static void times_merge(struct stall_times *into, const struct stall_times *from)
{
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++) {
		into->total_ns[cohort] += from->total_ns[cohort];
		into->measured_ns[cohort] += from->measured_ns[cohort];
		into->spans[cohort] += from->spans[cohort];
	}
	into->recorder_ns += from->recorder_ns;
}

static void stall_merge(struct stall *into, const struct stall *from)
{
	times_merge(&into->times, &from->times);
	vec_each(&from->parts, part) {
		struct stall_times *times = part_get(into, part->within, part->waker);

		if (times)
			times_merge(times, &part->times);
	}
}

void contrast_merge(struct contrast *into, const struct contrast *from)
{
	total_merge(&into->all, &from->all);
	into->count += from->count;
	into->left_out += from->left_out;
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++) {
		if (from->spans[cohort] &&
		    (!into->spans[cohort] ||
		     from->measured_from_ns[cohort] < into->measured_from_ns[cohort]))
			into->measured_from_ns[cohort] = from->measured_from_ns[cohort];
		into->spans[cohort] += from->spans[cohort];
		into->total_ns[cohort] += from->total_ns[cohort];
		into->measured_ns[cohort] += from->measured_ns[cohort];
		call_tree_merge(&into->trees[cohort], &from->trees[cohort]);
	}
	map_each(&from->stalls, slot)
		stall_merge(stall_get(into, &((const struct stall *)slot->value)->key),
			    slot->value);
	map_each(&from->traits, slot)
		trait_add(into, slot->value);
}
