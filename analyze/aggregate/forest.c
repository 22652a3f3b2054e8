// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/forest.h"

void forest_init(struct forest *forest, const struct query *query)
{
	*forest = (struct forest){ .groups = { query->by, query->interval_ns } };
}

static void single_release(struct single_call *single)
{
	steps_release(&single->steps);
	identity_drop(single->who);
	name_drop(single->capture);
}

void forest_release(struct forest *forest)
{
	map_each(&forest->by_key, slot) {
		struct grove *grove = slot->value;

		vec_each(&grove->singles, single)
			single_release(single);
		vec_release(&grove->singles);
		call_tree_release(&grove->tree);
	}
	map_release_values(&forest->by_key);
	vec_release(&forest->groves);
	groups_release(&forest->groups, NULL);
}

struct grove_key {
	const struct group *group;
	const struct step_key *root;
};

static bool grove_matches(const void *value, const void *wanted)
{
	const struct grove *grove = value;
	const struct grove_key *key = wanted;

	return grove->group == key->group && step_key_equals(&grove->tree.root.key, key->root);
}

struct grove *forest_grove(struct forest *forest, const struct span *span,
			   const struct step_key *root)
{
	struct grove_key key = { groups_find(&forest->groups, span), root };
	u64 hash = hash_mix((uintptr_t)key.group, (uintptr_t)root->name);
	struct grove *grove = map_find(&forest->by_key, hash, grove_matches, &key);

	if (grove)
		return grove;
	grove = xcalloc(1, sizeof(*grove));
	grove->group = key.group;
	grove->tree.root.key = *root;
	grove->tree.sampled = !root->function;
	step_key_hold(root);
	map_add(&forest->by_key, hash, grove);
	vec_push(&forest->groves, grove);
	return grove;
}

static u64 single_total_ns(const struct single_call *single)
{
	return single->steps.items[0].total_ns;
}

static void single_keep(struct forest *forest, struct grove *grove, const struct call *call)
{
	const struct span *span = &call->span;

	if (grove->singles.count == forest->singles) {
		if (!forest->slowest ||
		    span->duration_ns <= single_total_ns(&vec_last(&grove->singles)))
			return;
		single_release(&grove->singles.items[--grove->singles.count]);
	}

	struct single_call single = {
		.who = identity_hold(span->who),
		.capture = name_hold(span->capture->name),
		.time_ns = span->start_ns - span->capture->status.start_ns,
		.cpu = span->cpu,
		.calibrated = call->calibrated,
	};
	size_t at = grove->singles.count;

	steps_copy(&single.steps, call->steps);
	vec_push(&grove->singles, single);
	for (; forest->slowest && at &&
	       single_total_ns(&grove->singles.items[at - 1]) < span->duration_ns;
	     at--)
		grove->singles.items[at] = grove->singles.items[at - 1];
	grove->singles.items[at] = single;
}

void forest_add(struct forest *forest, const struct span *span)
{
	const struct call *call = call_of(span);
	struct step_key root = { STEP_CALL, call->function, call->function->name };
	struct grove *grove = forest_grove(forest, span, &root);

	if (call_tree_add(&grove->tree, call) && forest->singles)
		single_keep(forest, grove, call);
}

static void on_call(void *context, const struct span *span)
{
	forest_add(context, span);
}

bool forest_measure(struct forest *forest, struct analysis *analysis, struct error *err)
{
	struct pass pass = { KIND_BIT(call), field_list_set(&forest->groups.by),
			     forest,	     on_call,
			     .trees = true,  .optional = true,
			     .again = true };

	return analysis_run(analysis, &pass, err);
}

static int grove_order(const void *slot_a, const void *slot_b, void *groups)
{
	const struct grove *a = *(struct grove *const *)slot_a, *b = *(struct grove *const *)slot_b;
	const struct step_key *first = &a->tree.root.key, *second = &b->tree.root.key;
	int order = COMPARE(a->group->interval_start_ns, b->group->interval_start_ns)
			    ?: COMPARE(a->tree.sampled, b->tree.sampled)
				       ?: COMPARE(b->tree.root.total_ns, a->tree.root.total_ns);

	order = order ?: text_compare(first->name, second->name);
	order = order ?: group_compare(groups, a->group, b->group);
	if (!order && first->function)
		order = text_compare(first->function->object, second->function->object);
	return order;
}

void forest_finish(struct forest *forest)
{
	vec_each(&forest->groves, grove)
		call_tree_finish(&(*grove)->tree);
	if (forest->groves.count)
		qsort_r((void *)forest->groves.items, forest->groves.count, sizeof(struct grove *),
			grove_order, &forest->groups);
}
