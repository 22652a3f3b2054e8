// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/tree.h"
#include "model/event.h"
#include "tests/harness/unit.h"

struct node {
	TREE_NODE(struct node);
	u64 key, weight;
};

static u64 key_hash(const void *key)
{
	return *(const u64 *)key % 7;
}

static bool key_equals(const void *key, const void *other)
{
	return *(const u64 *)key == *(const u64 *)other;
}

static void weight_add(void *into, const void *from)
{
	((struct node *)into)->weight += ((const struct node *)from)->weight;
}

static int heaviest_first(const void *a, const void *b, void *context UNUSED)
{
	return COMPARE((*(struct node *const *)b)->weight, (*(struct node *const *)a)->weight);
}

static const struct tree_type type = { TREE_LAYOUT(struct node, key), key_hash, key_equals,
				       .add = weight_add };

static struct node *child_weigh(struct node *parent, u64 key, u64 weight)
{
	struct node *child = tree_child(&type, parent, &key);

	child->weight += weight;
	return child;
}

TEST(equal_siblings_are_one_node_however_many_there_are)
{
	struct node root = { 0 };

	for (u64 i = 0; i < 1000; i++)
		child_weigh(&root, i * 37 % 100, i * 37 % 100);
	tree_sort(&root, heaviest_first, NULL);
	ck_assert_uint_eq(root.children.count, 100);
	for (u64 key = 0; key < 100; key++) {
		ck_assert_ptr_eq(tree_find(&type, &root, &key), root.children.items[99 - key]);
		ck_assert_uint_eq(child_weigh(&root, key, 0)->weight, 10 * key);
	}
	ck_assert_ptr_null(tree_find(&type, &root, &(u64){ 100 }));
	tree_release(&type, &root);
}

TEST(a_merge_adds_weights_at_any_depth)
{
	struct node into = { 0 }, from = { 0 }, *at = &from;
	u64 depth = 0;

	for (u64 i = 0; i < 200000; i++)
		at = child_weigh(at, i, 2);
	child_weigh(child_weigh(&into, 0, 5), 9, 1);
	tree_merge(&type, &into, &from);
	at = into.children.items[0];
	ck_assert_uint_eq(at->weight, 7);
	ck_assert_uint_eq(at->children.count, 2);
	for (; at->children.count; depth++)
		at = vec_last(&at->children);
	ck_assert_uint_eq(depth, 199999);
	ck_assert_uint_eq(at->weight, 2);
	tree_release(&type, &into);
	tree_release(&type, &from);
}
