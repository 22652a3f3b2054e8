// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/flame_folds.h"

struct flame_node *flame_add_line(struct flame_tree *tree, const struct fold_line *line)
{
	static const enum tint tints[] = {
		[ORIGIN_LABEL] = TINT_GROUP,	 [ORIGIN_KERNEL] = TINT_KERNEL,
		[ORIGIN_USER] = TINT_USER,	 [ORIGIN_JIT] = TINT_JIT,
		[ORIGIN_INLINED] = TINT_INLINED, [ORIGIN_WAKER] = TINT_WAKER,
	};
	double weight = (double)line->weight;
	struct flame_node *node = flame_start(tree, weight);

	vec_each(&line->frames, frame)
		node = flame_descend(tree, node,
				     flame_label(tree, frame->name->bytes, tints[frame->origin]),
				     weight);
	return node;
}

static void add_line(void *tree, const struct fold_line *line)
{
	flame_add_line(tree, line);
}

void flame_take_unit(struct flame_look *look, const struct folding *folding)
{
	look->counted = folding_unit(folding);
	if (folding->weight == WEIGHT_COUNT || folding->weight->type == VALUE_INT)
		look->unit = UNIT_COUNT;
	else
		look->unit = folding->weight->type == VALUE_TIME ? UNIT_NS : UNIT_BYTES;
}

void flame_add_folding(struct flame_tree *tree, struct flame_look *look,
		       const struct folding *folding)
{
	flame_take_unit(look, folding);
	folding_visit(folding, add_line, tree);
}
