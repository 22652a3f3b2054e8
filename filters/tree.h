// SPDX-License-Identifier: GPL-2.0-or-later
/* A parsed filter. A node is known by the token that made it. */
#pragma once

#include "filters/scanner.h"
#include "model/field_set.h"
#include "model/filter.h"

/* Bounds the recursion of everything that walks a tree. Chains of && and || are flat. */
#define TREE_MAX_HEIGHT 1000

enum precedence {
	PRECEDENCE_NONE,
	PRECEDENCE_OR,
	PRECEDENCE_AND,
	PRECEDENCE_NOT,
	PRECEDENCE_COMPARISON,
	PRECEDENCE_SUM,
	PRECEDENCE_PRODUCT,
	PRECEDENCE_SIGN,
	PRECEDENCE_LEAF,
};

struct operator_info {
	const char *spelling;
	enum precedence precedence; /* as a binary operator */
	enum filter_opcode opcode; /* of an arithmetic one */
};

const struct operator_info *operator_info(enum token_type type);

struct node {
	enum token_type type;
	struct source_range token, range; /* its own token, and all of it */
	unsigned height;
	VEC(struct node *) children; /* for `in`: the subject, then the members */

	/* The checker fills in the rest. */
	bool is_field;
	const struct field_info *field;
	s64 value; /* of a leaf that is a constant number */
	struct pattern *pattern; /* of a test of a text or a stack; owned */
};

static inline struct node *node_left(const struct node *node)
{
	return node->children.items[0];
}

static inline struct node *node_right(const struct node *node)
{
	return vec_last(&node->children);
}

static inline bool node_is_leaf(const struct node *node)
{
	return !node->children.count;
}

struct node *node_new(struct token token);
void node_adopt(struct node *parent, struct node *child);
void node_free(struct node *node);

static inline void guard_node(struct node **node)
{
	node_free(*node);
}

#define AUTO_NODE AUTO(guard_node)

enum precedence node_precedence(const struct node *node);

/* In parentheses if it binds less tightly than @context. */
void node_print(const struct node *node, enum precedence context, struct buffer *out);

/* These return NULL or false at the first mistake. */
struct node *syntax_parse(const struct filter_source *source, struct kinds kinds,
			  struct error *err);
bool syntax_check(struct node *tree, struct kinds kinds, struct error *err);
