// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/flame/layout.h"

static int by_name_backwards(const void *left, const void *right)
{
	const struct flame_label *a = ((const struct flame_box *)right)->node->label;
	const struct flame_label *b = ((const struct flame_box *)left)->node->label;

	return strcmp(a->name, b->name) ?: COMPARE(a->tint, b->tint);
}

/* Without recursion, since a folded file can be of any depth. */
static struct flame_layout place_all(const struct flame_tree *tree, double least_weight)
{
	AUTO_VEC struct flame_layout pending = { 0 };
	struct flame_layout placed = { 0 };

	vec_push(&pending, (struct flame_box){ &tree->root });
	while (pending.count) {
		struct flame_box box = pending.items[--pending.count];
		size_t first = pending.count;

		if (box.depth && box.node->weight < least_weight)
			continue;
		vec_push(&placed, box);
		vec_each(&box.node->children, child)
			vec_push(&pending, (struct flame_box){ *child, 0, box.depth + 1 });
		qsort(pending.items + first, pending.count - first, sizeof(box), by_name_backwards);
		for (size_t i = pending.count; i-- > first;) {
			pending.items[i].start = box.start;
			box.start += pending.items[i].node->weight;
		}
	}
	return placed;
}

/* A caller is never narrower than its callee, so it always comes first. */
static int widest_first(const void *left, const void *right)
{
	const struct flame_box *a = *(struct flame_box *const *)left;
	const struct flame_box *b = *(struct flame_box *const *)right;

	return COMPARE(b->node->weight, a->node->weight)	?:
	       COMPARE(a->depth, b->depth)		?:
							  COMPARE(a, b);
}

struct flame_layout flame_lay_out(const struct flame_tree *tree, const struct flame_budget *budget)
{
	struct flame_layout layout = place_all(tree, budget->least_weight);
	AUTO_VEC VEC(struct flame_box *) order = { 0 };
	size_t spent_bytes = 0, kept = 0;

	if (!budget->bytes)
		return layout;
	vec_each(&layout, box)
		vec_push(&order, box);
	vec_sort(&order, widest_first);
	vec_each(&order, box) {
		if (spent_bytes <= budget->total_bytes)
			spent_bytes += budget->bytes(budget->context, *box);
		if (spent_bytes > budget->total_bytes && (*box)->depth)
			(*box)->node = NULL;
	}
	vec_each(&layout, box) {
		if (box->node)
			layout.items[kept++] = *box;
	}
	layout.count = kept;
	return layout;
}
