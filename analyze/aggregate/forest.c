// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/forest.h"
#include "analyze/aggregate/evidence.h"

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
		struct function_tree *entry = slot->value;

		vec_each(&entry->singles, single)
			single_release(single);
		vec_release(&entry->singles);
		free(entry->evidence);
		call_tree_release(&entry->merged);
	}
	map_release_values(&forest->by_key);
	vec_release(&forest->trees);
	groups_release(&forest->groups, NULL);
}

struct function_tree_key {
	const struct group *group;
	const struct step_key *root;
};

static bool function_tree_matches(const void *value, const void *wanted)
{
	const struct function_tree *entry = value;
	const struct function_tree_key *key = wanted;

	return entry->group == key->group && step_key_equals(&entry->merged.root.key, key->root);
}

static struct function_tree *tree_in_group(struct forest *forest, const struct group *group,
					   const struct step_key *root)
{
	struct function_tree_key key = { group, root };
	u64 hash = hash_mix((uintptr_t)key.group, (uintptr_t)root->name);
	struct function_tree *entry = map_find(&forest->by_key, hash, function_tree_matches, &key);

	if (entry)
		return entry;
	entry = xcalloc(1, sizeof(*entry));
	entry->group = key.group;
	entry->merged.root.key = *root;
	entry->merged.sampled = !root->function;
	entry->merged.distributions = true;
	step_key_hold(root);
	map_add(&forest->by_key, hash, entry);
	vec_push(&forest->trees, entry);
	return entry;
}

struct function_tree *forest_tree(struct forest *forest, const struct span *span,
				  const struct step_key *root)
{
	return tree_in_group(forest, groups_find(&forest->groups, span), root);
}

static u64 single_total_ns(const struct single_call *single)
{
	return single->steps.items[0].corrected_ns;
}

/* Takes its own copy of @single, whose steps are borrowed, if it is among those to be kept. */
static void single_keep(const struct forest *forest, struct function_tree *entry,
			struct single_call single)
{
	const struct step *root = single.steps.items;

	if (entry->singles.count == forest->singles) {
		if (!forest->slowest ||
		    root->corrected_ns <= single_total_ns(&vec_last(&entry->singles)))
			return;
		single_release(&entry->singles.items[--entry->singles.count]);
	}

	size_t at = entry->singles.count;

	identity_hold(single.who);
	name_hold(single.capture);
	single.steps = (struct steps){ 0 };
	steps_copy(&single.steps, root);
	vec_push(&entry->singles, single);
	for (; forest->slowest && at &&
	       single_total_ns(&entry->singles.items[at - 1]) < root->corrected_ns;
	     at--)
		entry->singles.items[at] = entry->singles.items[at - 1];
	entry->singles.items[at] = single;
}

void forest_add(struct forest *forest, const struct span *span)
{
	const struct call *call = call_of(span);
	struct step_key root = { STEP_CALL, call->function, call->function->name };
	struct function_tree *entry = forest_tree(forest, span, &root);

	if (call_tree_add(&entry->merged, call) && forest->singles)
		single_keep(forest, entry,
			    (struct single_call){ .steps.items = (struct step *)call->steps,
						  .who = span->who,
						  .capture = span->capture->name,
						  .time_ns = span->start_ns -
							     span->capture->status.start_ns,
						  .cpu = span->cpu,
						  .calibrated = call->calibrated });
}

void forest_merge(struct forest *into, const struct forest *from)
{
	vec_each(&from->trees, slot) {
		const struct function_tree *other = *slot;
		const struct group *group = groups_with_keys(
			&into->groups, other->group->interval_start_ns, other->group->keys);
		struct function_tree *entry = tree_in_group(into, group, &other->merged.root.key);

		call_tree_merge(&entry->merged, &other->merged);
		vec_each(&other->singles, single)
			single_keep(into, entry, *single);
	}
}

static void on_call(void *context, const struct span *span)
{
	forest_add(context, span);
}

static void *part_make(const void *context)
{
	const struct forest *whole = context;

	return xmemdup(&(struct forest){ groups_like(&whole->groups), .singles = whole->singles,
					 .slowest = whole->slowest },
		       sizeof(*whole));
}

static void part_merge(void *whole, void *context, struct adoption *adoption)
{
	struct forest *part = context;

	groups_move(&part->groups, adoption);
	vec_each(&part->trees, entry) {
		call_tree_move(&(*entry)->merged, adoption);
		vec_each(&(*entry)->singles, single) {
			steps_move(adoption, &single->steps);
			name_move(adoption, &single->capture);
			identity_move(adoption, &single->who);
		}
	}
	forest_merge(whole, part);
}

static void part_free(void *part)
{
	forest_release(part);
	free(part);
}

bool forest_measure(struct forest *forest, struct analysis *analysis, struct error *err)
{
	static const struct parts parts = { part_make, part_merge, part_free };
	struct pass pass = { kinds_with(PROPERTY_NESTS),
			     field_list_set(&forest->groups.by),
			     forest,
			     on_call,
			     .parts = &parts,
			     .trees = true,
			     .optional = true,
			     .again = true };

	return analysis_run(analysis, &pass, err);
}

struct ordering {
	struct groups *groups;
	bool raw;
};

static int function_tree_order(const void *slot_a, const void *slot_b, void *context)
{
	const struct ordering *ordering = context;
	const struct function_tree *a = *(struct function_tree *const *)slot_a,
				   *b = *(struct function_tree *const *)slot_b;
	const struct step_key *first = &a->merged.root.key, *second = &b->merged.root.key;
	int order = COMPARE(a->group->interval_start_ns, b->group->interval_start_ns)
			    ?: COMPARE(a->merged.sampled, b->merged.sampled);

	order = order
			?: COMPARE(node_total_ns(&b->merged.root, ordering->raw),
				   node_total_ns(&a->merged.root, ordering->raw));
	order = order ?: text_compare(first->name, second->name);
	order = order ?: group_compare(ordering->groups, a->group, b->group);
	if (!order && first->function)
		order = text_compare(first->function->object, second->function->object);
	return order;
}

void forest_finish(struct forest *forest, bool raw_order)
{
	vec_each(&forest->trees, entry)
		call_tree_finish(&(*entry)->merged);
	if (forest->trees.count)
		qsort_r((void *)forest->trees.items, forest->trees.count,
			sizeof(struct function_tree *), function_tree_order,
			&(struct ordering){ &forest->groups, raw_order });
	forest_weigh_evidence(forest);
}
