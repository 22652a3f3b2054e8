// SPDX-License-Identifier: GPL-2.0-or-later
/* Trees for functions that were not probed, from the stacks of samples and of waits. */
#include "analyze/aggregate/sampled.h"

#include "analyze/aggregate/forest.h"
#include "base/suggest.h"
#include "replay/spans/frames.h"
#include "symbols/kernel_roles.h"

struct known_name {
	struct text *name;
	bool wanted, enters_interrupt;
};

struct estimator {
	struct forest *forest;
	const struct strings *patterns;
	struct map names; /* every function seen, by the address of its name */
};

u32 sampled_leaf(const struct span *span, const struct stack *stack)
{
	const struct text *place = NULL;

	if (span_is(span, PROPERTY_SAMPLE))
		return 0;
	if (span_is(span, PROPERTY_BLOCKED))
		place = span_field(span, FIELD_name).text;
	for (u32 i = 0; i < stack->count; i++) {
		const struct text *name = frame_name(stack->frames[i]);

		if (place ? name == place : !kernel_function_is(name->bytes, KERNEL_SCHEDULER))
			return i;
	}
	return 0;
}

static const struct known_name *name_look_up(struct estimator *estimator, struct frame *frame)
{
	struct text *name = frame_name(frame);
	struct known_name *known = map_get(&estimator->names, (uintptr_t)name);

	if (known)
		return known;
	known = xcalloc(1, sizeof(*known));
	known->enters_interrupt =
		kernel_function_is(name->bytes, KERNEL_INTERRUPT | KERNEL_SOFTIRQ);
	known->name = name_hold(name);
	vec_each(estimator->patterns, pattern)
		known->wanted |= function_pattern_matches(*pattern, name, frame->object->path);
	map_add(&estimator->names, (uintptr_t)name, known);
	return known;
}

static struct call_node *node_charge(struct call_node *node, const struct span *span)
{
	node->calls += span_is(span, PROPERTY_SAMPLE);
	node->total_ns += span->duration_ns;
	return node;
}

static void path_add(struct estimator *estimator, const struct span *span,
		     const struct stack *stack, u32 root)
{
	struct step_key key = { STEP_CALL, NULL, frame_name(stack->frames[root]) };
	struct call_node *node =
		node_charge(&forest_tree(estimator->forest, span, &key)->merged.root, span);

	for (u32 i = root, leaf = sampled_leaf(span, stack); i-- > leaf;) {
		const struct known_name *known = name_look_up(estimator, stack->frames[i]);

		/* A thread can be preempted on its way out of an interrupt: that is still a wait.
		 */
		if (known->enters_interrupt && !span_is(span, PROPERTY_SAMPLE))
			break;
		key = (struct step_key){ known->enters_interrupt ? STEP_INTERRUPT : STEP_CALL, NULL,
					 known->name };
		node = node_charge(node_child(node, &key), span);
		if (known->enters_interrupt)
			return;
	}
	if (span_is(span, PROPERTY_SAMPLE))
		return;
	key = (struct step_key){ span_is(span, PROPERTY_QUEUED) ? STEP_RUNQ : STEP_BLOCKED, NULL,
				 span_field(span, FIELD_waker).text };
	node_charge(node_child(node, &key), span);
}

static bool appears_further_out(const struct stack *stack, u32 at)
{
	for (u32 i = at + 1; i < stack->count; i++)
		if (frame_name(stack->frames[i]) == frame_name(stack->frames[at]))
			return true;
	return false;
}

static void on_span(void *context, const struct span *span)
{
	const struct stack *stack = stack_named(span->stack);

	for (u32 i = 0; stack && i < stack->count; i++)
		if (name_look_up(context, stack->frames[i])->wanted &&
		    !appears_further_out(stack, i))
			path_add(context, span, stack, i);
}

static bool pattern_has_estimate(const struct estimator *estimator, const char *pattern)
{
	map_each(&estimator->names, slot) {
		const struct known_name *known = slot->value;

		/* The name was wanted with its object, which is not kept. */
		if (known->wanted &&
		    (function_pattern_matches(pattern, known->name, NULL) || strchr(pattern, ':')))
			return true;
	}
	return false;
}

static int name_order(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool unknown_fail(const struct estimator *estimator, const struct analysis *analysis,
			 const char *pattern, struct error *err)
{
	struct suggestions near = { .wanted = pattern };
	AUTO_VEC struct strings names = { 0 };
	const char *quote = strpbrk(pattern, "*?[ (<") ? "'" : "";

	error_set(err, ERR_FAILED, "%s is not in %s: no measured call or stack names it", pattern,
		  analysis_label(analysis));
	map_each(&estimator->names, slot)
		vec_push(&names, ((const struct known_name *)slot->value)->name->bytes);
	vec_each(&analysis->tables->functions.all, function) {
		if ((*function)->note && function_matches(*function, pattern))
			error_append(err, " (%.300s)", (*function)->note->bytes);
		else if ((*function)->ever_live)
			vec_push(&names, (*function)->name->bytes);
	}
	vec_sort(&names, name_order);
	vec_each(&names, name)
		if (name == names.items || name_order(name - 1, name))
			suggest_consider(&near, *name);
	suggest_append(&near, err);
	error_append(
		err,
		"\nWithout -f, stacktimes lists the functions on offer. Measure this one with: "
		"krec -f %s%s%s -- COMMAND",
		quote, pattern, quote);
	return false;
}

static bool has_estimate(const struct forest *forest, const struct text *name)
{
	vec_each(&forest->trees, entry)
		if ((*entry)->merged.sampled && (*entry)->merged.root.key.name == name)
			return true;
	return false;
}

static void empty_trees_drop(struct forest *forest)
{
	AUTO_VEC VEC(struct function_tree *) kept = { 0 };

	vec_each(&forest->trees, slot) {
		const struct call_tree *tree = &(*slot)->merged;

		if (tree->sampled || call_tree_calls(tree) ||
		    !has_estimate(forest, tree->root.key.name))
			vec_push(&kept, *slot);
	}
	forest->trees.count = 0;
	vec_each(&kept, entry)
		vec_push(&forest->trees, *entry);
}

bool forest_estimate(struct forest *forest, struct analysis *analysis,
		     const struct strings *patterns, const struct strings *required,
		     struct error *err)
{
	struct estimator estimator = { forest, patterns };
	struct pass pass = { SAMPLED_KINDS,
			     field_set_union(field_list_set(&forest->groups.by),
					     FIELD_SET(HAS(stack), HAS(waker))),
			     &estimator, on_span, .optional = true };
	bool ok = analysis_run(analysis, &pass, err);

	vec_each(required, pattern)
		ok = ok && (pattern_has_estimate(&estimator, *pattern) ||
			    unknown_fail(&estimator, analysis, *pattern, err));
	map_each(&estimator.names, slot)
		name_drop(((struct known_name *)slot->value)->name);
	map_release_values(&estimator.names);
	empty_trees_drop(forest);
	return ok;
}
