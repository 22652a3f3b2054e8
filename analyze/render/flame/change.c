// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/flame/change.h"

#include <math.h>

/* A strong colour, and the standard deviations by which counts of samples must differ. */
#define STRONG_RATIO 1.5
#define DEVIATIONS 3

/* One frame in the three trees. */
struct frames {
	struct flame_node *before;
	const struct flame_node *after;
	struct flame_node *drawn;
	double scale;
};

/* @before is already scaled, by @scale. */
static enum tint tint_of(const struct flame_change *change, double before, double after,
			 double scale)
{
	double noise = sqrt(before * scale * change->before_period + after * change->after_period);
	double smaller = fmin(before, after), difference = fabs(after - before);
	bool strong = fmax(before, after) >= STRONG_RATIO * smaller;

	if (difference <= change->threshold * smaller || difference <= DEVIATIONS * noise)
		return TINT_GROUP;
	if (after > before)
		return strong ? TINT_MUCH_MORE : TINT_MORE;
	return strong ? TINT_MUCH_LESS : TINT_LESS;
}

static struct frames child_paint(const struct flame_change *change, struct flame_tree *before,
				 struct flame_tree *drawn, struct frames parent,
				 const struct flame_node *node)
{
	const char *name = node->label->name;
	struct flame_node *old = flame_descend(before, parent.before,
					       flame_label(before, name, node->label->tint), 0);
	const double scale = change->root_scale && !parent.after->label
				     ? change->root_scale(change->context, name)
				     : parent.scale;
	const double expected = old->weight * scale;
	AUTO_FREE char *text =
		expected ? xasprintf("%s %+.0f%%", name, 100 * (node->weight / expected - 1))
			 : xasprintf("%s new", name);
	const struct flame_label *label =
		flame_label(drawn, text, tint_of(change, expected, node->weight, scale));

	return (struct frames){ old, node, flame_descend(drawn, parent.drawn, label, node->weight),
				scale };
}

void flame_change_paint(struct flame_change *change, struct flame_tree *before,
			const struct flame_tree *after, struct flame_tree *drawn)
{
	AUTO_VEC VEC(struct frames) pending = { 0 };

	vec_push(&pending,
		 (struct frames){ &before->root, &after->root,
				  flame_start(drawn, after->root.weight), change->scale });
	while (pending.count) {
		const struct frames parent = pending.items[--pending.count];

		vec_each(&parent.before->children, old)
			change->gone += (*old)->weight;
		vec_each(&parent.after->children, node) {
			const struct frames child =
				child_paint(change, before, drawn, parent, *node);

			change->gone -= child.before->weight;
			vec_push(&pending, child);
		}
	}
}
