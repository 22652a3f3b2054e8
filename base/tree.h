// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A weighted tree, in which siblings with equal keys are one node: calls, stacks, waits. Each use
 * has a node type of its own, which starts with TREE_NODE() and holds a key and its weights. All
 * zeros is a root without children. Nothing here recurses, so a tree may be of any depth.
 */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vec.h"

/* Children are in order of first appearance, until they are sorted. */
#define TREE_NODE(type) \
	type *parent; \
	VEC(type *) children; \
	struct tree_index index

/* Private. */
struct tree_index {
	size_t next; /* the child after the last that was found */
	struct map by_key; /* once there are many */
};

struct tree_node {
	TREE_NODE(struct tree_node);
};

struct tree_type {
	size_t node_bytes, key_offset, key_bytes;
	uint64_t (*hash)(const void *key);
	bool (*equals)(const void *key, const void *other);

	/* These are optional. */
	void (*hold)(const void *key); /* as it is copied into a new node */
	void (*add)(void *into, const void *from); /* the weights of one node to another's */
	void (*release)(void *node);
};

#define TREE_LAYOUT(type, key) sizeof(type), offsetof(type, key), sizeof(((type *)0)->key)

/* The child of @parent with @key, or NULL. */
void *tree_find(const struct tree_type *type, const void *parent, const void *key);

/* Private: all of tree_child() but its first guess. */
void *tree_search(const struct tree_type *type, void *parent, const void *key);

/* The same, but it is made if need be. Children mostly come in the order in which they came last.
 */
static inline void *tree_child(const struct tree_type *type, void *parent, const void *key)
{
	struct tree_node *node = parent;
	size_t at = node->index.next < node->children.count ? node->index.next : 0;

	if (!node->children.count ||
	    !type->equals((const char *)node->children.items[at] + type->key_offset, key))
		return tree_search(type, parent, key);
	node->index.next = at + 1;
	return node->children.items[at];
}

/* Adds the weights of @from and of all beneath it to @into, with any nodes that it lacks. */
void tree_merge(const struct tree_type *type, void *into, const void *from);

struct tree_nodes {
	VEC_MEMBERS(void *);
};

/* @root and all beneath it, level by level. Free `items`. */
struct tree_nodes tree_list(const void *root);

/* Orders the children of every node. @order is as for qsort_r(), on pointers to nodes. */
void tree_sort(void *root, int (*order)(const void *, const void *, void *), void *context);

/* Releases every node, and frees all but @root. */
void tree_release(const struct tree_type *type, void *root);
