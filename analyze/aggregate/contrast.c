// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/contrast.h"

#include "analyze/aggregate/histogram.h"
#include "analyze/aggregate/stall_log.h"
#include "replay/spans/frames.h"

/* The slow set is the top 1%, but never so few that one span decides everything. */
#define SLOW_MIN_SPANS 5
#define MOMENTS 20
#define MAX_TRAITS 200000

/* Fields that only repeat the duration, or that differ in every span. */
#define NOT_TRAITS \
	(HAS(id) | HAS(parent) | HAS(partial) | HAS(duration) | HAS(self) | HAS(request) | \
	 HAS(args) | HAS(sector) | HAS(offset) | HAS(function) | HAS(object) | HAS(waker_stack))

struct gathering {
	struct contrast *contrast;
	struct histogram durations;
	const struct function *function;
	bool several_functions;
	u64 fields, span_number;
	struct stall_log log;
};

void contrast_release(struct contrast *contrast)
{
	map_each(&contrast->stalls, slot) {
		step_key_drop(&((struct stall *)slot->value)->key);
		name_drop(((struct stall *)slot->value)->waker);
	}
	map_release_values(&contrast->stalls);
	map_each(&contrast->traits, slot)
		value_drop(((struct trait *)slot->value)->value);
	map_release_values(&contrast->traits);
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
		call_tree_release(&contrast->trees[cohort]);
}

static bool span_is_usable(const struct span *span)
{
	return span_is_exact(span) && (span->class->kind != KIND_call || !call_of(span)->broken);
}

/* A recursive call is a part of the one around it. */
static bool span_is_inner(const struct span *span)
{
	return span->class->kind == KIND_call && call_of(span)->recursive;
}

static void duration_note(void *context, const struct span *span)
{
	struct gathering *gathering = context;

	if (span_is_inner(span))
		return;
	if (!span_is_usable(span)) {
		gathering->contrast->left_out++;
		return;
	}
	histogram_add(&gathering->durations, span->duration_ns);
	if (span->class->kind != KIND_call)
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

static void stall_add(struct gathering *gathering, enum cohort cohort, const struct step *step)
{
	struct map *stalls = &gathering->contrast->stalls;
	/* Who ends a wait can differ each time, while the cause is one. */
	struct step_key key = step->key;

	if (key.type == STEP_BLOCKED && key.place)
		key.name = NULL;

	u64 hash = hash_mix(hash_mix(key.type, (uintptr_t)key.name), (uintptr_t)key.place);
	struct stall *stall = map_find(stalls, hash, stall_matches, &key);

	if (!stall) {
		stall = xmemdup(&(struct stall){ key }, sizeof(*stall));
		step_key_hold(&key);
		map_add(stalls, hash, stall);
	}
	if (cohort == COHORT_SLOW && step->total_ns > stall->longest_ns) {
		stall->longest_ns = step->total_ns;
		name_assign(&stall->waker, key.type == STEP_BLOCKED ? step->key.name : NULL);
	}
	stall->recorder_ns += cohort == COHORT_SLOW ? step->inside_ns : 0;
	stall->total_ns[cohort] += step->total_ns;
	stall->spans[cohort] += stall->last_span != gathering->span_number;
	stall->last_span = gathering->span_number;
}

static bool trait_matches(const void *value, const void *wanted)
{
	const struct trait *a = value, *b = wanted;

	return a->field == b->field && a->value.form == b->value.form &&
	       a->value.bits == b->value.bits;
}

static struct value trait_value(const struct contrast *contrast, const struct span *span,
				enum field field)
{
	struct value value = span_field(span, field);

	if (value.form == FORM_MOMENT)
		value.bits -= value.bits % contrast->moment_ns;
	else if (value.form == FORM_TIME || value.form == FORM_SIZE)
		value.bits = bucket_low(bucket_of(value.bits));
	else if (value.form == FORM_STACK)
		value.stack = stack_named(value.stack);
	else if (value.form == FORM_HEX && value.bits)
		value = span_word(span, "a pointer");
	else if (field == FIELD_ret && value.form != FORM_BOOL && value.number > 0)
		value = value_of(FORM_COUNT, bucket_low(bucket_of(value.bits)));
	return value;
}

static void trait_add(struct contrast *contrast, enum cohort cohort, const struct span *span,
		      enum field field)
{
	struct trait wanted = { field, trait_value(contrast, span, field) };
	u64 hash = hash_mix(field, wanted.value.bits);
	struct trait *trait = map_find(&contrast->traits, hash, trait_matches, &wanted);

	if (!trait && wanted.value.form && contrast->traits.count < MAX_TRAITS) {
		trait = xmemdup(&wanted, sizeof(wanted));
		value_hold(trait->value);
		map_add(&contrast->traits, hash, trait);
	}
	if (trait)
		trait->spans[cohort]++;
}

static void parts_add(struct gathering *gathering, enum cohort cohort, const struct span *span)
{
	if (span->class->kind != KIND_call) {
		AUTO_VEC struct steps inside = stall_log_inside(&gathering->log, span);

		vec_each(&inside, step)
			stall_add(gathering, cohort, step);
		return;
	}

	const struct call *call = call_of(span);

	for (u32 i = 0; call->steps && i < call->steps->size; i++)
		if (call->steps[i].key.type != STEP_CALL)
			stall_add(gathering, cohort, &call->steps[i]);
	if (!gathering->several_functions)
		call_tree_add(&gathering->contrast->trees[cohort], call);
}

static void span_gather(void *context, const struct span *span)
{
	struct gathering *gathering = CONTAINER_OF(context, struct gathering, log);
	struct contrast *contrast = gathering->contrast;
	enum cohort cohort =
		span->duration_ns >= contrast->slow_from_ns ? COHORT_SLOW : COHORT_TYPICAL;

	if (span_is_inner(span) || !span_is_usable(span) ||
	    (cohort == COHORT_TYPICAL && (span->duration_ns < contrast->typical_from_ns ||
					  span->duration_ns > contrast->typical_to_ns)))
		return;
	gathering->span_number++;
	contrast->spans[cohort]++;
	contrast->total_ns[cohort] += span->duration_ns;
	parts_add(gathering, cohort, span);
	for (u64 fields = gathering->fields; fields; fields &= fields - 1)
		trait_add(contrast, cohort, span, __builtin_ctzll(fields));
}

static u64 longest_capture_ns(const struct analysis *analysis)
{
	u64 longest_ns = 0;

	vec_each(&analysis->captures, capture)
		longest_ns = MAX(longest_ns, capture_duration_ns(*capture));
	return longest_ns;
}

static bool cohorts_gather(struct gathering *gathering, struct analysis *analysis,
			   struct error *err)
{
	struct contrast *contrast = gathering->contrast;
	bool calls = contrast->kinds & KIND_BIT(call);

	/* A call's stack is its path, which says nothing that its depth does not. */
	gathering->fields = kinds_fields(contrast->kinds) & ~NOT_TRAITS & ~(calls ? HAS(stack) : 0);
	contrast->moment_ns = longest_capture_ns(analysis) / MOMENTS + 1;
	ranges_choose(contrast, &gathering->durations);

	struct pass pass = { contrast->kinds,
			     gathering->fields,
			     &gathering->log,
			     span_gather,
			     .listener = stall_log_listener(contrast->kinds),
			     .trees = calls,
			     .again = true };

	if (!analysis_run(analysis, &pass, err))
		return false;
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
		call_tree_finish(&contrast->trees[cohort]);
	return true;
}

bool contrast_collect(struct contrast *contrast, struct analysis *analysis, struct error *err)
{
	struct gathering gathering = { contrast };
	struct pass pass = { analysis->query->kinds, 0, &gathering, duration_note, .again = true };
	bool ok = analysis_run(analysis, &pass, err);

	contrast->kinds = pass.kinds;
	contrast->count = gathering.durations.count;
	ok = ok &&
	     (contrast->count < CONTRAST_MIN_SPANS || cohorts_gather(&gathering, analysis, err));
	histogram_release(&gathering.durations);
	return ok;
}
