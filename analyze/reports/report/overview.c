// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/overview.h"

#include <math.h>

#include "analyze/aggregate/diagnosis/habits.h"
#include "base/units.h"
#include "replay/kinds/io/request.h"

#define STALL_NS (100 * NS_PER_MS)

double round_step(double least)
{
	double power = pow(10, floor(log10(least)));

	return power * (power >= least ? 1 : 2 * power >= least ? 2 : 5 * power >= least ? 5 : 10);
}

static struct axis axis_choose(const struct analysis *analysis)
{
	struct axis axis = { .length_ns = 1 };

	vec_each(&analysis->result.captures, capture) {
		if (capture_duration_ns(*capture) < axis.length_ns)
			continue;
		axis.length_ns = capture_duration_ns(*capture);
		axis.from_ns = (*capture)->from_ns - (*capture)->status.start_ns;
	}
	axis.step_ns = (u64)round_step(fmax((double)axis.length_ns / COLUMNS_MAX, NS_PER_US));
	axis.columns = (unsigned)fmax(round((double)axis.length_ns / (double)axis.step_ns), 1);
	return axis;
}

static u64 offset_ns(const struct span *span)
{
	return span->start_ns - MIN(span->capture->from_ns, span->start_ns);
}

static unsigned column_of(const struct axis *axis, u64 at_ns)
{
	return (unsigned)MIN(at_ns / axis->step_ns, axis->columns - 1);
}

static void time_spread(const struct axis *axis, struct series *series, const struct span *span)
{
	u64 at_ns = offset_ns(span), left_ns = span_counted_ns(span);

	for (unsigned column = column_of(axis, at_ns); left_ns; column++) {
		bool all = span_is(span, PROPERTY_INSTANT) || column + 1 == axis->columns;
		u64 part_ns = all ? left_ns : MIN(left_ns, (column + 1) * axis->step_ns - at_ns);

		series->sums[column] += (double)part_ns;
		at_ns += part_ns;
		left_ns -= part_ns;
	}
}

static struct kind_profile *profile_of(struct overview *overview, const struct kind_info *kind,
				       struct text *name)
{
	u64 key = (uintptr_t)name * KINDS_MAX + kind->id;
	struct kind_profile *profile = map_get(&overview->by_key, key);

	if (!profile) {
		profile = xcalloc(1, sizeof(*profile));
		profile->kind = kind;
		profile->name = name_hold(name);
		map_add(&overview->by_key, key, profile);
		vec_push(&overview->profiles, profile);
	}
	return profile;
}

static struct kind_profile *profile_add(struct overview *overview, const struct span *span,
					struct text *name)
{
	struct kind_profile *profile = profile_of(overview, span->class->kind, name);

	struct value duration = span_corrected(span);

	profile->stats.all.amount += span_counted_ns(span);
	time_spread(&overview->axis, &profile->busy_ns, span);
	if (stats_count(&profile->stats, span, duration, overview->analysis->query->bursts))
		profile->heat[column_of(&overview->axis, offset_ns(span))]
			     [bucket_of(duration.bits)]++;
	return profile;
}

static void io_add(struct overview *overview, const struct span *span)
{
	struct kind_profile *disk =
		profile_add(overview, span, span_field(span, FIELD_device).text);
	const struct text *op = span_field(span, FIELD_op).text;
	unsigned column = column_of(&overview->axis, offset_ns(span));
	bool writes = text_equals(op, "write");

	disk->failures += span_field(span, FIELD_errno).bits != 0;
	if (writes || text_equals(op, "read")) {
		disk->requests[writes].sums[column]++;
		disk->bytes[writes].sums[column] += (double)span_field(span, FIELD_bytes).bits;
	}
	alignment_add(&overview->alignment, span);
}

static void wait_release(const struct long_wait *wait)
{
	value_drop(wait->comm);
	value_drop(wait->place);
	value_drop(wait->site);
	value_drop(wait->reason);
	value_drop(wait->waker);
}

static bool wait_yields(const struct long_wait *wait, bool stall, u64 duration_ns)
{
	return wait->stall == stall ? wait->duration_ns < duration_ns : stall;
}

static void wait_consider(struct overview *overview, const struct span *span)
{
	struct value reason = span_field(span, FIELD_reason);
	bool stall = span->duration_ns >= STALL_NS &&
		     (text_equals(reason.text, "lock") || text_equals(reason.text, "io"));
	size_t at = overview->waits.count;

	if ((at == LONGEST_WAITS &&
	     !wait_yields(&vec_last(&overview->waits), stall, span->duration_ns)) ||
	    text_equals(reason.text, "sleep") || text_equals(reason.text, "poll") ||
	    (!stall && thread_is_recorder(span->who)))
		return;

	struct long_wait wait = {
		span->start_ns - span->capture->status.start_ns,
		span->duration_ns,
		span->partial,
		stall,
		span_field(span, FIELD_tid),
		value_hold(span_field(span, FIELD_comm)),
		value_hold(span_field(span, FIELD_name)),
		value_hold(span_field(span, FIELD_site)),
		value_hold(reason),
		value_hold(span_field(span, FIELD_waker)),
	};

	if (at == LONGEST_WAITS)
		wait_release(&overview->waits.items[--at]);
	else
		vec_push(&overview->waits, wait);
	for (; at && wait_yields(&overview->waits.items[at - 1], stall, wait.duration_ns); at--)
		overview->waits.items[at] = overview->waits.items[at - 1];
	overview->waits.items[at] = wait;
}

static void call_add(struct overview *overview, const struct span *span)
{
	const struct function *function = call_of(span)->function;

	for (size_t i = 0; i < MIN(overview->forest.trees.count, TIMED_FUNCTIONS); i++)
		if (overview->forest.trees.items[i]->merged.root.key.function == function)
			profile_add(overview, span, function->name);
}

static void on_span(void *context, const struct span *span)
{
	struct overview *overview = context;
	const struct kind_info *kind = span->class->kind;

	if (!span_is(span, PROPERTY_REQUEST) || !(request_of(span)->flags & IO_STACKED) ||
	    !request_repeats(request_of(span), NULL, NULL))
		total_add(&overview->by_kind.items[kind->id].all, span);
	if (kind->properties & PROPERTY_LIFETIME)
		return;
	if (kind->properties & PROPERTY_NESTS)
		return call_add(overview, span);
	summary_add(overview_summary(overview, kind), span);
	if (kind->properties & PROPERTY_REQUEST)
		return io_add(overview, span);
	profile_add(overview, span, NULL);
	if (kind->properties & PROPERTY_SAMPLE && !overview->is_brief)
		folding_add(&overview->cpu, span);
	if (kind->properties & PROPERTY_BLOCKED) {
		folding_add(&overview->offcpu, span);
		wait_consider(overview, span);
	}
}

static void on_call(void *context, const struct span *span)
{
	struct overview *overview = context;

	if (span_is(span, PROPERTY_NESTS) && call_of(span)->function->flags & FUNCTION_ROOT)
		forest_add(&overview->forest, span);
}

static bool forest_has_calls(const struct forest *forest)
{
	vec_each(&forest->trees, entry)
		if (call_tree_calls(&(*entry)->merged))
			return true;
	return false;
}

/* Without measured calls, the ways into the kernel are estimated from stacks. */
static bool trees_collect(struct overview *overview, struct error *err)
{
	const char *entries[] = { "__x64_sys_*", "__arm64_sys_*", "handle_mm_fault",
				  "process_one_work" };
	struct analysis *analysis = overview->analysis;
	const struct strings defaults = { entries, ARRAY_SIZE(entries) }, none = { 0 };
	struct pass pass = {
		kinds_with(PROPERTY_NESTS), { { 0 } },	  overview, on_call, .trees = true,
		.optional = true,	    .again = true
	};

	forest_init(&overview->forest, analysis->query);
	if (!analysis_run(analysis, &pass, err))
		return false;
	overview->axis = axis_choose(analysis);
	if (!forest_has_calls(&overview->forest) &&
	    !forest_estimate(&overview->forest, analysis, &defaults, &none, err))
		return false;
	forest_finish(&overview->forest, false);
	return true;
}

static int profile_order(const void *slot_a, const void *slot_b)
{
	const struct kind_profile *a = *(struct kind_profile *const *)slot_a;
	const struct kind_profile *b = *(struct kind_profile *const *)slot_b;
	int order = COMPARE(a->kind->id, b->kind->id)
			    ?: COMPARE(b->stats.all.amount, a->stats.all.amount);

	return order ?: text_compare(a->name, b->name);
}

bool overview_collect(struct overview *overview, struct analysis *analysis, struct error *err)
{
	const struct field_list by_comm = FIELD_LIST(FIELD_OF(comm)), by_nothing = { 0 };
	struct pass pass = { overview->is_brief ? kinds_with(PROPERTY_SAMPLE | PROPERTY_REQUEST)
						: analysis->query->kinds,
			     FIELD_SET(HAS(errno), HAS(bytes), HAS(tid), HAS(reason), HAS(waker)),
			     overview,
			     on_span,
			     .optional = true,
			     .again = overview->is_brief };

	pass.fields = overview->is_brief ? FIELD_SET(HAS(errno), HAS(bytes)) : pass.fields;

	overview->analysis = analysis;
	alignment_init(&overview->alignment, &overview->no_boundaries, &by_nothing, 0);
	kinds_each(&pass.kinds, kind) {
		const struct field_list by = kind_field_list(
			kind, kind->grouping
				      ?: kinds_are_marks(kinds_of(kind)) && !kind->weight ? "comm"
											  : "name");
		const struct field_info *weight =
			kind->weight ? kind_find_field(NULL, kind, kind->weight) : NULL;

		vec_extend(&overview->by_kind, kind->id + 1U);
		summary_init(overview_summary(overview, kind), analysis->query, kinds_of(kind), &by,
			     weight && weight->type == VALUE_INT ? weight : FIELD_OF(duration));
		pass.fields = field_set_union(pass.fields,
					      summary_fields(overview_summary(overview, kind)));
	}
	if (!folding_init(&overview->cpu, analysis, kinds_with(PROPERTY_SAMPLE), &by_comm, NULL,
			  err) ||
	    !folding_init(&overview->offcpu, analysis, kinds_with(PROPERTY_BLOCKED), &by_comm, NULL,
			  err) ||
	    (!overview->is_brief && !trees_collect(overview, err)))
		return false;
	if (overview->is_brief)
		overview->axis = axis_choose(analysis);
	pass.fields = field_set_union(pass.fields, folding_fields(&overview->offcpu));
	pass.fields = field_set_union(pass.fields, alignment_fields(&overview->alignment));
	if (!analysis_run(analysis, &pass, err))
		return false;
	overview->axis = axis_choose(analysis);
	alignment_finish(&overview->alignment, analysis);
	vec_sort(&overview->profiles, profile_order);
	overview->kinds = result_kinds(&analysis->result);
	return true;
}

void overview_release(struct overview *overview)
{
	vec_each(&overview->profiles, profile) {
		histogram_release(&(*profile)->stats.histogram);
		name_drop((*profile)->name);
	}
	vec_release(&overview->profiles);
	map_release_values(&overview->by_key);
	vec_each(&overview->waits, wait)
		wait_release(wait);
	vec_release(&overview->waits);
	vec_each(&overview->by_kind, of_kind)
		summary_release(&of_kind->summary);
	vec_release(&overview->by_kind);
	folding_release(&overview->cpu);
	folding_release(&overview->offcpu);
	forest_release(&overview->forest);
	alignment_release(&overview->alignment);
}

const struct kind_profile *overview_profile(const struct overview *overview,
					    const struct kind_info *kind)
{
	vec_each(&overview->profiles, profile)
		if ((*profile)->kind == kind)
			return *profile;
	return NULL;
}

const struct group *overview_largest(const struct overview *overview, const struct kind_info *kind)
{
	const struct group *largest = NULL;

	vec_each(&overview_summary(overview, kind)->groups.all, group)
		if (!largest || ((const struct stats *)(*group)->state)->all.amount >
					((const struct stats *)largest->state)->all.amount)
			largest = *group;
	return largest;
}
