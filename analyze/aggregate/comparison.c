// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder finds a root's callees as it goes, so two captures seldom probe quite the same
 * functions, and an unprobed function's time shows in its caller. A first pass therefore finds the
 * probes that were usually live for each root on each side. Only functions in both sets get rows,
 * and only calls during which all of those were live are used.
 */
#include "analyze/aggregate/comparison.h"

#include "analyze/aggregate/call_tree.h"
#include "analyze/aggregate/correction.h"
#include "replay/spans/frames.h"

#define NAMES_NOTED 8
#define PROFILED (PROPERTY_SAMPLE | PROPERTY_BLOCKED)

struct root_probes {
	const struct function *root;
	VEC(struct live_share) shares[SIDE_COUNT];
	const struct live_set *usual[SIDE_COUNT];
};

/* Without -f, only what was recorded as a root is one. */
static bool call_is_usable(const struct comparison *comparison, const struct call *call)
{
	return call->steps && !call->recursive &&
	       (comparison->sides->analysis->query->functions.count ||
		call->function->flags & FUNCTION_ROOT);
}

static void probes_count(void *context, const struct span *span)
{
	struct comparison *comparison = context;
	const struct call *call = call_of(span);
	enum side side = side_being_read(comparison->sides);

	if (!call_is_usable(comparison, call))
		return;

	struct root_probes *probes = map_get(&comparison->probes, call->function->index);

	if (!probes) {
		probes = xcalloc(1, sizeof(*probes));
		probes->root = call->function;
		map_add(&comparison->probes, call->function->index, probes);
	}
	if (!probes->shares[side].count || vec_last(&probes->shares[side]).set != call->live)
		vec_push(&probes->shares[side], (struct live_share){ call->live });
	vec_last(&probes->shares[side]).calls++;
}

static void usual_choose(struct root_probes *probes, enum side side)
{
	struct map by_set = { 0 };
	u64 most = 0;

	vec_each(&probes->shares[side], share) {
		struct live_share *first = map_get(&by_set, (uintptr_t)share->set);

		if (first)
			first->calls += share->calls;
		else
			map_add(&by_set, (uintptr_t)share->set, first = share);
		if (first->calls >= most) {
			most = first->calls;
			probes->usual[side] = first->set;
		}
	}
	map_release(&by_set);
}

static bool is_compared(const struct root_probes *probes, const struct function *function)
{
	return live_set_has(probes->usual[BEFORE], function) &&
	       live_set_has(probes->usual[AFTER], function);
}

static bool has_every_probe(const struct root_probes *probes, const struct live_set *live)
{
	const struct live_set *before = probes->usual[BEFORE], *after = probes->usual[AFTER];

	for (size_t i = 0; !live->wide && i < MIN(before->word_count, after->word_count); i++)
		if (before->words[i] & after->words[i] &
		    ~(i < live->word_count ? live->words[i] : 0))
			return false;
	return true;
}

static void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_each(&profile->stacks, load) {
		for (enum side side = 0; side < SIDE_COUNT; side++)
			batch_means_release(&(*load)->load[side]);
		name_drop((*load)->stack);
	}
	vec_release(&profile->stacks);
	map_release_values(&profile->by_stack);
	free(profile);
}

static void subject_release(void *state)
{
	struct subject *subject = state;

	step_key_drop(&subject->key);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct measures *measures = &subject->sides[side];

		histogram_release(&measures->durations);
		for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
			batch_means_release(&measures->each[basis]);
			batch_means_release(&measures->load[basis]);
		}
	}
	profile_free(subject->profile);
}

void subject_free(struct subject *subject)
{
	if (!subject)
		return;
	subject_release(subject);
	free(subject->call_path);
	free(subject);
}

/* A group's state is a subject. For calls it is only the parent of their roots, and has no row. */
static const struct tree_type subject_type = { TREE_LAYOUT(struct subject, key), step_tree_hash,
					       step_tree_equals, step_tree_hold,
					       .release = subject_release };

/* Gives @subject a row, unless it has one. */
static struct subject *subject_list(struct comparison *comparison, struct subject *subject,
				    const struct kind_info *kind, const struct group *group)
{
	if (!subject->kind)
		vec_push(&comparison->subjects, subject);
	subject->kind = kind;
	subject->group = group;
	return subject;
}

static struct subject *whole_of(struct comparison *comparison, const struct kind_info *kind)
{
	struct subject *whole = map_get(&comparison->wholes, kind->id);

	if (!whole) {
		whole = xmemdup(&(struct subject){ .whole = true }, sizeof(*whole));
		map_add(&comparison->wholes, kind->id, whole);
	}
	return subject_list(comparison, whole, kind, NULL);
}

/* Without a @parent, it is the whole of a root's calls in @group. */
static struct subject *part_find(struct comparison *comparison, const struct group *group,
				 struct subject *parent, const struct step_key *step)
{
	/* Who ended a wait, and which interrupt it was, vary by chance. */
	const struct step_key key = step->type == STEP_CALL
					    ? *step
					    : (struct step_key){ step->type, .place = step->place };
	struct subject *part = tree_child(&subject_type, parent ?: group->state, &key);

	if (part->kind)
		return part;
	part->whole = !parent;
	part->root = parent ? parent->root : part;
	return subject_list(comparison, part, kind_with(PROPERTY_NESTS), group);
}

struct descent {
	struct comparison *comparison;
	const struct root_probes *probes;
	enum side side;
	bool exact;
};

/* Gives @part the time of @step, less what belongs to the parts beneath it. */
// NOLINTNEXTLINE(misc-no-recursion): replay bounds the depth of calls
static void step_charge(const struct descent *descent, struct subject *part,
			const struct step *step)
{
	struct measures *measures = &part->sides[descent->side];
	u64 own_ns = step->total_ns;
	/* It may be below zero, so that the errors of single calls cancel. */
	double corrected_ns = -(double)step->inside_ns;

	step_each_child(step, child) {
		struct subject *owner = part;

		if (!child->key.function || is_compared(descent->probes, child->key.function)) {
			for (size_t i = 0; child->via && i < child->via->count; i++) {
				const struct function *function = child->via->functions[i];

				owner = part_find(
					descent->comparison, part->group, owner,
					&(struct step_key){ STEP_CALL, function, function->name });
			}
			owner = part_find(descent->comparison, part->group, owner, &child->key);
			owner->sides[descent->side].all.count += child->count;
		}
		own_ns -= MIN(child->total_ns, own_ns);
		corrected_ns -= (double)child->outside_ns;
		step_charge(descent, owner, child);
	}
	measures->all.amount += own_ns;
	if (!descent->exact)
		return;
	u64 number = part->root->sides[descent->side].exact;

	batch_means_add(&measures->each[BASIS_MEASURED], number, (double)own_ns);
	batch_means_add(&measures->each[BASIS_CORRECTED], number, (double)own_ns + corrected_ns);
}

static void subject_add(struct comparison *comparison, struct subject *subject,
			const struct span *span, bool exact)
{
	struct measures *measures = &subject->sides[side_being_read(comparison->sides)];

	u64 position_ns = side_position_ns(comparison->sides, span);

	total_add(&measures->all, span);
	batch_means_add(&measures->load[BASIS_MEASURED], position_ns,
			(double)span_counted_ns(span));
	if (exact)
		batch_means_add(&measures->each[BASIS_MEASURED], measures->exact,
				(double)span->duration_ns);
	if (span_is(span, PROPERTY_NESTS)) {
		double corrected_ns = (double)call_corrected_ns(call_of(span));

		batch_means_add(&measures->load[BASIS_CORRECTED], position_ns, corrected_ns);
		if (exact)
			batch_means_add(&measures->each[BASIS_CORRECTED], measures->exact,
					corrected_ns);
	}
	if (exact)
		histogram_add(&measures->durations, span_corrected(span).bits);
	measures->exact += exact;
}

static struct stack_load *stack_load_of(struct subject *whole, struct stack *named)
{
	if (!whole->profile)
		whole->profile = xcalloc(1, sizeof(*whole->profile));

	struct profile *profile = whole->profile;
	struct stack_load *load = map_get(&profile->by_stack, (uintptr_t)named);

	if (!load) {
		load = xmemdup(&(struct stack_load){ name_hold(named) }, sizeof(*load));
		map_add(&profile->by_stack, (uintptr_t)named, load);
		vec_push(&profile->stacks, load);
	}
	return load;
}

static void profile_add(struct subject *whole, struct sides *sides, const struct span *span)
{
	struct stack_load *load = stack_load_of(whole, stack_named(span->stack));
	const enum side side = side_being_read(sides);

	total_add(&load->all[side], span);
	batch_means_add(&load->load[side], side_position_ns(sides, span),
			(double)span_counted_ns(span));
}

static void profile_merge(struct subject *into, const struct profile *from,
			  const u64 earlier_ns[SIDE_COUNT])
{
	vec_each(&from->stacks, other) {
		struct stack_load *load = stack_load_of(into, (*other)->stack);

		for (enum side side = 0; side < SIDE_COUNT; side++) {
			total_merge(&load->all[side], &(*other)->all[side]);
			batch_means_merge(&load->load[side], &(*other)->load[side],
					  earlier_ns[side]);
		}
	}
}

static bool rows_are_by_function(const struct field_list *by)
{
	return !by->count || (by->count == 1 && (by->items[0] == FIELD_OF(name) ||
						 by->items[0] == FIELD_OF(function)));
}

static void call_add(struct comparison *comparison, const struct call *call)
{
	const struct root_probes *probes = map_get(&comparison->probes, call->function->index);
	const struct descent descent = { comparison, probes, side_being_read(comparison->sides),
					 span_corrected(&call->span).form };

	if (!call_is_usable(comparison, call) || !probes || !probes->usual[BEFORE] ||
	    !probes->usual[AFTER])
		return;
	if (!has_every_probe(probes, call->live)) {
		comparison->unlike_calls++;
		return;
	}

	const struct group *group = groups_find(&comparison->groups, &call->span);
	struct subject *whole = part_find(comparison, group, NULL, &call->steps->key);
	struct subject *own = part_find(comparison, group, whole, &call->steps->key);

	own->sides[descent.side].all.count++;
	step_charge(&descent, own, call->steps);
	subject_add(comparison, whole, &call->span, descent.exact);
	comparison->unsettled_calls += !descent.exact;
}

static void on_span(void *context, const struct span *span)
{
	struct comparison *comparison = context;
	const struct kind_info *kind = span->class->kind;
	bool exact = span_is_exact(span, comparison->sides->analysis->query->bursts) &&
		     !(span_is(span, PROPERTY_INSTANT));

	if (span_is(span, PROPERTY_NESTS))
		return call_add(comparison, call_of(span));

	const struct group *group = groups_find(&comparison->groups, span);

	subject_add(comparison, subject_list(comparison, group->state, kind, group), span, exact);
	subject_add(comparison, whole_of(comparison, kind), span, exact);
	if (span->stack && span_is(span, PROFILED) &&
	    rows_are_by_function(&comparison->sides->analysis->query->by))
		profile_add(whole_of(comparison, kind), comparison->sides, span);
}

static void name_list(struct buffer *list, unsigned *count, const struct function *function)
{
	if ((*count)++ <= NAMES_NOTED)
		buffer_printf(list, "%s%.70s", list->count ? ", " : "",
			      *count > NAMES_NOTED ? "and more" : function->name->bytes);
}

/* Returns whether any root has calls on both sides. */
static bool probes_settle(struct comparison *comparison)
{
	struct analysis *analysis = comparison->sides->analysis;
	AUTO_BUFFER struct buffer lone_roots = { 0 };
	AUTO_BUFFER struct buffer lone_probes = { 0 };
	unsigned roots = 0, functions = 0;

	map_each(&comparison->probes, slot)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			usual_choose(slot->value, side);
	vec_each(&analysis->tables->functions.all, function) {
		const struct root_probes *own = map_get(&comparison->probes, (*function)->index);
		bool lone = false;

		map_each(&comparison->probes, slot) {
			const struct root_probes *probes = slot->value;

			lone |= probes->usual[BEFORE] && probes->usual[AFTER] &&
				live_set_has(probes->usual[BEFORE], *function) !=
					live_set_has(probes->usual[AFTER], *function);
		}
		if (own && !(own->usual[BEFORE] && own->usual[AFTER]))
			name_list(&lone_roots, &roots, *function);
		else if (lone && (*function)->counts.entries)
			name_list(&lone_probes, &functions, *function);
	}
	if (roots)
		analysis_note(analysis,
			      "With whole calls on one side only, and so not compared: %s.",
			      buffer_string(&lone_roots));
	if (functions)
		analysis_note(analysis,
			      "Probed on one side only, and so counted with their callers: %s.",
			      buffer_string(&lone_probes));
	return roots < comparison->probes.count;
}

static bool probes_collect(struct comparison *comparison, bool named, struct error *err)
{
	struct sides *sides = comparison->sides;
	struct pass pass = { kinds_with(PROPERTY_NESTS),
			     { { 0 } },
			     comparison,
			     probes_count,
			     .trees = true,
			     .optional = !named,
			     .again = true,
			     .operands_apart = true };

	if (!analysis_run(sides->analysis, &pass, err))
		return false;
	return probes_settle(comparison) || !named ||
	       fail(err, ERR_FAILED,
		    "no chosen function has whole calls in both %s and %s\nMeasure it in both with: "
		    "krec -f FUNCTION -- COMMAND",
		    side_label(sides, BEFORE), side_label(sides, AFTER));
}

bool comparison_collect(struct comparison *comparison, struct sides *sides, struct kinds kinds,
			bool named, struct error *err)
{
	struct analysis *analysis = sides->analysis;
	const struct field_list *by = &analysis->query->by;
	struct pass pass = { kinds,
			     { { 0 } },
			     comparison,
			     on_span,
			     .trees = kinds_any(kinds, PROPERTY_NESTS),
			     .optional = true,
			     .operands_apart = true };

	comparison->sides = sides;
	comparison->kinds = kinds;
	comparison->groups.state_bytes = sizeof(struct subject);
	if (kinds_several(kinds))
		field_list_add(&comparison->groups.by, FIELD_OF(kind));
	for (unsigned i = 0; i < by->count; i++)
		field_list_add(&comparison->groups.by, by->items[i]);
	if (!by->count || pass.trees)
		field_list_add(&comparison->groups.by, FIELD_OF(name));
	pass.fields = field_list_set(&comparison->groups.by);
	if (kinds_any(kinds, PROFILED) && rows_are_by_function(by))
		pass.fields = field_set_union(pass.fields, FIELD_SET(HAS(stack)));
	if ((pass.trees && !probes_collect(comparison, named, err)) ||
	    !analysis_run(analysis, &pass, err))
		return false;
	tallies_add(&analysis->result.tallies,
		    "Calls left out, as they ran with fewer probes than the rest",
		    comparison->unlike_calls);
	tallies_add(&analysis->result.tallies,
		    "Calls while krec changed its probes, not in the means",
		    comparison->unsettled_calls);
	if (comparison->probes.count)
		correction_note(analysis, NULL);
	return sides_share_kinds(sides, &comparison->kinds, named, err);
}

/* The subject of @into that is about the same as @other. Its parent has one already. */
static struct subject *counterpart_find(struct comparison *into, const struct subject *other,
					const struct map *known)
{
	if (!other->group)
		return whole_of(into, other->kind);

	const struct group *group = groups_with_keys(&into->groups, 0, other->group->keys);

	if (!other->root)
		return subject_list(into, group->state, other->kind, group);
	return part_find(into, group, map_get(known, (uintptr_t)other->parent), &other->key);
}

void comparison_merge(struct comparison *into, const struct comparison *from,
		      const u64 earlier_ns[SIDE_COUNT])
{
	struct map known = { 0 };

	vec_each(&from->subjects, other)
		map_add(&known, (uintptr_t)*other, counterpart_find(into, *other, &known));
	/* Parts come after their roots, and go by the numbers that those have given out so far. */
	for (size_t i = from->subjects.count; i--;) {
		const struct subject *other = from->subjects.items[i];
		struct subject *subject = map_get(&known, (uintptr_t)other);

		for (enum side side = 0; side < SIDE_COUNT; side++) {
			struct measures *measures = &subject->sides[side];
			const struct measures *more = &other->sides[side];

			for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
				batch_means_merge(&measures->each[basis], &more->each[basis],
						  (subject->root ?: subject)->sides[side].exact);
				batch_means_merge(&measures->load[basis], &more->load[basis],
						  earlier_ns[side]);
			}
			total_merge(&measures->all, &more->all);
			histogram_merge(&measures->durations, &more->durations);
			measures->exact += more->exact;
		}
		if (other->profile)
			profile_merge(subject, other->profile, earlier_ns);
	}
	into->unsettled_calls += from->unsettled_calls;
	into->unlike_calls += from->unlike_calls;
	map_release(&known);
}

static void group_release(void *state)
{
	tree_release(&subject_type, state);
}

void comparison_release(struct comparison *comparison)
{
	vec_release(&comparison->subjects);
	map_each(&comparison->probes, slot)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			vec_release(&((struct root_probes *)slot->value)->shares[side]);
	map_release_values(&comparison->probes);
	map_each(&comparison->wholes, slot)
		subject_release(slot->value);
	map_release_values(&comparison->wholes);
	groups_release(&comparison->groups, group_release);
}

// NOLINTNEXTLINE(misc-no-recursion): replay bounds the depth of calls
void subject_add_path(const struct subject *subject, struct buffer *path)
{
	const struct step_key *key = &subject->key;

	if (!subject->whole && !subject->parent->whole) {
		subject_add_path(subject->parent, path);
		buffer_add_byte(path, ';');
	}
	if (key->type == STEP_CALL)
		buffer_add_string(path, key->name->bytes);
	else
		buffer_printf(path, "[%s%s%s]",
			      key->type == STEP_RUNQ ? "run queue" : step_type_name(key->type),
			      key->place ? " in " : "", key->place ? key->place->bytes : "");
}
