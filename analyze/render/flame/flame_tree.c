// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/flame/flame_tree.h"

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

static u64 label_hash(const void *key)
{
	return (*(const struct flame_label *const *)key)->index;
}

static bool label_equals(const void *key, const void *other)
{
	return *(const struct flame_label *const *)key == *(const struct flame_label *const *)other;
}

// NOLINTNEXTLINE(bugprone-sizeof-expression): the key is a pointer
static const struct tree_type flame_type = { TREE_LAYOUT(struct flame_node, label), label_hash,
					     label_equals };

struct flame_node *flame_descend(struct flame_tree *tree, struct flame_node *parent,
				 const struct flame_label *label, double weight)
{
	const size_t earlier = parent->children.count;
	struct flame_node *node = tree_child(&flame_type, parent, (const void *)&label);

	tree->node_count += parent->children.count - earlier;
	node->weight += weight;
	return node;
}

void flame_tree_release(struct flame_tree *tree)
{
	map_release_values(&tree->labels);
	tree_release(&flame_type, &tree->root);
}
