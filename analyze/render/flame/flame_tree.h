// SPDX-License-Identifier: GPL-2.0-or-later
/* Weighted stacks, merged from the root. All zeros is an empty tree. */
#pragma once

#include "base/map.h"
#include "base/tree.h"
#include "base/vec.h"
#include "model/event.h"

/* What a frame is, which gives it its family of colours. */
enum tint {
	TINT_USER,
	TINT_KERNEL,
	TINT_JIT,
	TINT_INLINED,
	TINT_WAKER,
	TINT_MUCH_MORE, /* these four are for a differential graph */
	TINT_MORE,
	TINT_LESS,
	TINT_MUCH_LESS,
	TINT_GROUP, /* no frame: a process, a state, a mark */
	TINT_COUNT,
};

struct flame_label {
	u32 index;
	enum tint tint;
	char name[]; /* any bytes but NUL */
};

struct flame_node {
	TREE_NODE(struct flame_node);
	const struct flame_label *label;
	double weight; /* its children's included */
};

struct flame_tree {
	struct flame_node root;
	struct map labels;
	size_t node_count; /* without the root */
};

const struct flame_label *flame_label(struct flame_tree *tree, const char *name, enum tint tint);

/* Adds @weight to the child of @parent that has @label, and returns that child. */
struct flame_node *flame_descend(struct flame_tree *tree, struct flame_node *parent,
				 const struct flame_label *label, double weight);

/* Adds @weight to the root, and returns it: the start of each stack. */
static inline struct flame_node *flame_start(struct flame_tree *tree, double weight)
{
	tree->root.weight += weight;
	return &tree->root;
}

void flame_tree_release(struct flame_tree *tree);
