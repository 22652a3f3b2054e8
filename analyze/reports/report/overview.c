// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/overview.h"

#include "analyze/aggregate/diagnosis/habits.h"
#include "replay/kinds/io/request.h"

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

/* @one is the cell of one span of its process. */
static struct kind_profile *profile_add(struct overview *overview, const struct span *span,
					struct text *name, struct cube_cell one)
{
	struct kind_profile *profile = profile_of(overview, span->class->kind, name);
	const struct value duration = span_corrected(span);
	const bool is_exact =
		stats_count(&profile->stats, span, duration, overview->analysis->query->bursts);

	profile->stats.all.amount += span_counted_ns(span);
	if (overview->is_brief)
		return profile;
	if (span_is(span, STATE_PROPERTIES | PROPERTY_SAMPLE | PROPERTY_REQUEST))
		cube_add_span(&profile->load, &overview->axis, span, one);
	if (!is_exact || span_is(span, PROPERTY_INSTANT | PROPERTY_RUNNING))
		return profile;
	one.column = (u8)axis_column(&overview->axis, span_offset_ns(span));
	one.row = HEAT_ROW(bucket_of(duration.bits),
			   span_last_column(&overview->axis, span) - one.column);
	cube_add(&profile->heat, one);
	return profile;
}

static bool is_repeat(const struct span *span)
{
	return span_is(span, PROPERTY_REQUEST) && request_of(span)->flags & IO_STACKED &&
	       request_repeats(request_of(span), NULL, NULL);
}

static void io_add(struct overview *overview, const struct span *span, struct cube_cell one)
{
	struct kind_profile *disk =
		profile_add(overview, span, span_field(span, FIELD_device).text, one);
	const struct cube_cell bytes = { .process = one.process, .count = request_of(span)->bytes };

	disk->failures += span_field(span, FIELD_errno).bits != 0;
	alignment_add(&overview->alignment, span);
	if (overview->is_brief)
		return;
	if (request_moves_data(request_of(span)))
		cube_add_span(&disk->bytes, &overview->axis, span, bytes);
	if (is_repeat(span))
		return;
	cube_add_span(&overview->top_requests, &overview->axis, span, one);
	cube_add_span(&overview->top_bytes, &overview->axis, span, bytes);
}

static void stack_add(struct stack_overview *stacks, const struct axis *axis,
		      const struct span *span, struct cube_cell one)
{
	one.row = (uintptr_t)folding_add(&stacks->folding, span);
	cube_add_span(&stacks->cube, axis, span, one);
}

static void row_add(struct overview *overview, const struct span *span, struct cube_cell one)
{
	struct kind_overview *of_kind = &overview->by_kind.items[span->class->kind->id];
	const u64 earlier = of_kind->summary.all.amount;

	one.row = (uintptr_t)summary_add(&of_kind->summary, span);
	if (of_kind->summary.value != FIELD_OF(duration))
		one.amount = of_kind->summary.all.amount - earlier;
	if (!overview->is_brief)
		cube_add_span(&of_kind->cube, &overview->axis, span, one);
}

static void call_add(struct overview *overview, const struct span *span, struct cube_cell one)
{
	const struct function *function = call_of(span)->function;

	for (size_t i = 0; i < MIN(overview->forest.trees.count, TIMED_FUNCTIONS); i++)
		if (overview->forest.trees.items[i]->merged.root.key.function == function)
			profile_add(overview, span, function->name, one);
}

static bool is_hidden(const struct overview *overview, const struct span *span)
{
	return !overview->is_brief && !overview->shows_recorder && thread_is_recorder(span->who);
}

static void on_span(void *context, const struct span *span)
{
	struct overview *overview = context;

	if (!is_repeat(span))
		total_add(&overview->by_kind.items[span->class->kind->id].all, span);
	overview->recorder_spans += is_hidden(overview, span);
	if (span_is(span, PROPERTY_LIFETIME) || is_hidden(overview, span))
		return;
	if (overview->is_brief && overview->ranking)
		ranking_add(overview->ranking, span);

	const struct cube_cell one = {
		.process = overview->is_brief ? 0 : processes_find(&overview->processes, span),
		.count = 1
	};

	if (span_is(span, PROPERTY_NESTS))
		return call_add(overview, span, one);
	row_add(overview, span, one);
	if (span_is(span, PROPERTY_REQUEST))
		return io_add(overview, span, one);
	profile_add(overview, span, NULL, one);
	if (span_is(span, PROPERTY_SAMPLE) && !overview->is_brief)
		stack_add(&overview->cpu, &overview->axis, span, one);
	if (span_is(span, PROPERTY_BLOCKED)) {
		stack_add(&overview->offcpu, &overview->axis, span, one);
		wait_list_add(&overview->waits, span, one.process);
	}
}

static void on_call(void *context, const struct span *span)
{
	struct overview *overview = context;

	if (span_is(span, PROPERTY_NESTS) && call_of(span)->function->flags & FUNCTION_ROOT &&
	    !is_hidden(overview, span))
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
	overview->axis = axis_choose(&analysis->result);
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

static void shares_note(struct processes *processes, const struct cube *cube)
{
	double amounts[PROCESSES_MAX] = { 0 }, total = 0;

	map_each(&cube->cells, slot) {
		const struct cube_cell *cell = slot->value;

		amounts[cell->process] += (double)cell->amount;
		total += (double)cell->amount;
	}
	for (size_t i = 0; total && i < processes->count; i++)
		processes->items[i].share = MAX(processes->items[i].share, amounts[i] / total);
}

static void colours_choose(struct overview *overview)
{
	vec_each(&overview->profiles, profile)
		if (!((*profile)->kind->properties & PROPERTY_BLOCKED))
			shares_note(&overview->processes, &(*profile)->load);
	processes_colour(&overview->processes);
}

bool overview_collect(struct overview *overview, struct analysis *analysis, struct error *err)
{
	const struct field_list by_comm = FIELD_LIST(FIELD_OF(comm)), by_nothing = { 0 };
	struct pass pass = { overview->is_brief ? kinds_with(PROPERTY_SAMPLE | PROPERTY_REQUEST)
						: analysis->query->kinds,
			     FIELD_SET(HAS(errno), HAS(bytes)),
			     overview,
			     on_span,
			     .optional = true,
			     .again = overview->is_brief };

	if (!overview->is_brief) {
		pass.fields = field_set_union(pass.fields, WAIT_LIST_FIELDS);
		processes_init(&overview->processes, overview->ranking);
	}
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
	if (!folding_init(&overview->cpu.folding, analysis, kinds_with(PROPERTY_SAMPLE), &by_comm,
			  NULL, err) ||
	    !folding_init(&overview->offcpu.folding, analysis, kinds_with(PROPERTY_BLOCKED),
			  &by_comm, NULL, err) ||
	    (!overview->is_brief && !trees_collect(overview, err)))
		return false;
	folding_name_locks(&overview->offcpu.folding);
	pass.fields = field_set_union(pass.fields, folding_fields(&overview->offcpu.folding));
	pass.fields = field_set_union(pass.fields, alignment_fields(&overview->alignment));
	if (!analysis_run(analysis, &pass, err))
		return false;
	overview->axis = axis_choose(&analysis->result);
	alignment_finish(&overview->alignment, analysis);
	vec_sort(&overview->profiles, profile_order);
	wait_list_settle(&overview->waits);
	colours_choose(overview);
	overview->kinds = result_kinds(&analysis->result);
	return true;
}

void overview_release(struct overview *overview)
{
	vec_each(&overview->profiles, profile) {
		histogram_release(&(*profile)->stats.histogram);
		name_drop((*profile)->name);
		cube_release(&(*profile)->heat);
		cube_release(&(*profile)->load);
		cube_release(&(*profile)->bytes);
	}
	vec_release(&overview->profiles);
	map_release_values(&overview->by_key);
	wait_list_release(&overview->waits);
	vec_each(&overview->by_kind, of_kind) {
		summary_release(&of_kind->summary);
		cube_release(&of_kind->cube);
	}
	vec_release(&overview->by_kind);
	processes_release(&overview->processes);
	folding_release(&overview->cpu.folding);
	folding_release(&overview->offcpu.folding);
	cube_release(&overview->cpu.cube);
	cube_release(&overview->offcpu.cube);
	cube_release(&overview->top_requests);
	cube_release(&overview->top_bytes);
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
