// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/flame_tree.h"

struct label_key {
	const char *name;
	enum tint tint;
};

static bool label_is(const void *value, const void *wanted)
{
	const struct flame_label *label = value;
	const struct label_key *key = wanted;

	return label->tint == key->tint && !strcmp(label->name, key->name);
}

const struct flame_label *flame_label(struct flame_tree *tree, const char *name, enum tint tint)
{
	size_t length = strlen(name);
	u64 hash = hash_mix(hash_bytes(name, length), tint);
	struct flame_label *label =
		map_find(&tree->labels, hash, label_is, &(struct label_key){ name, tint });

	if (!label) {
		label = xmalloc(sizeof(*label) + length + 1);
		*label = (struct flame_label){ (u32)tree->labels.count, tint };
		memcpy(label->name, name, length + 1);
		map_add(&tree->labels, hash, label);
	}
	return label;
}

static bool node_is(const void *value, const void *wanted)
{
	const struct flame_node *a = value, *b = wanted;

	return a->parent == b->parent && a->label == b->label;
}

struct flame_node *flame_descend(struct flame_tree *tree, struct flame_node *parent,
				 const struct flame_label *label, double weight)
{
	struct flame_node wanted = { label, parent, .next_sibling = parent->first_child };
	u64 hash = hash_mix(hash_mix(0, (uintptr_t)parent), label->index);
	struct flame_node *node = map_find(&tree->nodes, hash, node_is, &wanted);

	if (!node) {
		node = parent->first_child = xmemdup(&wanted, sizeof(wanted));
		map_add(&tree->nodes, hash, node);
	}
	node->weight += weight;
	return node;
}

void flame_tree_release(struct flame_tree *tree)
{
	map_release_values(&tree->labels);
	map_release_values(&tree->nodes);
}
