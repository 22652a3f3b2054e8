// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/flame_folds.h"

static void add_line(void *context, const struct fold_line *line)
{
	static const enum tint tints[] = {
		[ORIGIN_LABEL] = TINT_GROUP,	 [ORIGIN_KERNEL] = TINT_KERNEL,
		[ORIGIN_USER] = TINT_USER,	 [ORIGIN_JIT] = TINT_JIT,
		[ORIGIN_INLINED] = TINT_INLINED, [ORIGIN_WAKER] = TINT_WAKER,
	};
	struct flame_tree *tree = context;
	double weight = (double)line->weight;
	struct flame_node *node = flame_start(tree, weight);

	vec_each(&line->frames, frame)
		node = flame_descend(tree, node,
				     flame_label(tree, frame->name->bytes, tints[frame->origin]),
				     weight);
}

void flame_add_folding(struct flame_tree *tree, struct flame_look *look,
		       const struct folding *folding)
{
	look->counted = folding_unit(folding);
	if (folding->weight == WEIGHT_COUNT || folding->weight->type == VALUE_INT)
		look->unit = UNIT_COUNT;
	else
		look->unit = folding->weight->type == VALUE_TIME ? UNIT_NS : UNIT_BYTES;
	folding_visit(folding, add_line, tree);
}
