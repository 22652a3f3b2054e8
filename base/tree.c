// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/tree.h"

#include <string.h>

/* Up to this many children are searched one by one. */
#define FEW_CHILDREN 16

struct wanted {
	const struct tree_type *type;
	const void *key;
};

static const void *key_of(const struct tree_type *type, const void *node)
{
	return (const char *)node + type->key_offset;
}

static bool node_matches(const void *node, const void *context)
{
	const struct wanted *wanted = context;

	return wanted->type->equals(key_of(wanted->type, node), wanted->key);
}

/* Of the child with @key; or else their count. */
static size_t position_find(const struct tree_type *type, const struct tree_node *parent,
			    const void *key)
{
	size_t at = 0;

	while (at < parent->children.count &&
	       !type->equals(key_of(type, parent->children.items[at]), key))
		at++;
	return at;
}

void *tree_find(const struct tree_type *type, const void *parent, const void *key)
{
	const struct tree_node *node = parent;

	if (node->children.count > FEW_CHILDREN)
		return map_find(&node->index.by_key, type->hash(key), node_matches,
				&(struct wanted){ type, key });

	const size_t at = position_find(type, node, key);

	return at < node->children.count ? node->children.items[at] : NULL;
}

static struct tree_node *child_new(const struct tree_type *type, struct tree_node *parent,
				   const void *key)
{
	struct tree_node *child = xcalloc(1, type->node_bytes);
	struct map *by_key = &parent->index.by_key;

	child->parent = parent;
	memcpy((char *)child + type->key_offset, key, type->key_bytes);
	if (type->hold)
		type->hold(key);
	vec_push(&parent->children, child);
	while (parent->children.count > FEW_CHILDREN && by_key->count < parent->children.count) {
		struct tree_node *next = parent->children.items[by_key->count];

		map_add(by_key, type->hash(key_of(type, next)), next);
	}
	return child;
}

void *tree_search(const struct tree_type *type, void *parent, const void *key)
{
	struct tree_node *node = parent;

	if (node->children.count > FEW_CHILDREN)
		return tree_find(type, parent, key) ?: child_new(type, node, key);

	const size_t at = position_find(type, node, key);

	node->index.next = at + 1;
	return at < node->children.count ? node->children.items[at] : child_new(type, node, key);
}

void tree_merge(const struct tree_type *type, void *into, const void *from)
{
	AUTO_VEC struct tree_nodes sources = tree_list(from);
	AUTO_VEC struct tree_nodes targets = { 0 };

	vec_push(&targets, into);
	for (size_t i = 0; i < sources.count && i < targets.count; i++) {
		type->add(targets.items[i], sources.items[i]);
		vec_each(&((struct tree_node *)sources.items[i])->children, child) {
			void *target = tree_child(type, targets.items[i], key_of(type, *child));

			vec_push(&targets, target);
		}
	}
}

struct tree_nodes tree_list(const void *root)
{
	struct tree_nodes nodes = { 0 };

	vec_push(&nodes, (void *)root);
	for (size_t i = 0; i < nodes.count; i++) {
		const struct tree_node *node = nodes.items[i];

		vec_each(&node->children, child)
			vec_push(&nodes, *child);
	}
	return nodes;
}

void tree_sort(void *root, int (*order)(const void *, const void *, void *), void *context)
{
	AUTO_VEC struct tree_nodes nodes = tree_list(root);

	vec_each(&nodes, slot) {
		struct tree_node *node = *slot;

		if (node->children.count)
			qsort_r((void *)node->children.items, node->children.count, sizeof(void *),
				order, context);
	}
}

void tree_release(const struct tree_type *type, void *root)
{
	AUTO_VEC struct tree_nodes nodes = tree_list(root);

	vec_each(&nodes, slot) {
		struct tree_node *node = *slot;

		if (type->release)
			type->release(node);
		vec_release(&node->children);
		map_release(&node->index.by_key);
		if (node != root)
			free(node);
	}
}
