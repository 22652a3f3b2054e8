// SPDX-License-Identifier: GPL-2.0-or-later
#include "filters/tree.h"

#include "filters/pattern.h"

const struct operator_info *operator_info(enum token_type type)
{
	static const struct operator_info table[TOKEN_TYPE_COUNT] = {
		[TOKEN_OR] = { "||", PRECEDENCE_OR },
		[TOKEN_AND] = { "&&", PRECEDENCE_AND },
		[TOKEN_NOT] = { "!" },
		[TOKEN_EQUAL] = { "==", PRECEDENCE_COMPARISON },
		[TOKEN_UNEQUAL] = { "!=", PRECEDENCE_COMPARISON },
		[TOKEN_LESS] = { "<", PRECEDENCE_COMPARISON },
		[TOKEN_AT_MOST] = { "<=", PRECEDENCE_COMPARISON },
		[TOKEN_GREATER] = { ">", PRECEDENCE_COMPARISON },
		[TOKEN_AT_LEAST] = { ">=", PRECEDENCE_COMPARISON },
		[TOKEN_GLOB] = { "~", PRECEDENCE_COMPARISON },
		[TOKEN_REGEX] = { "=~", PRECEDENCE_COMPARISON },
		[TOKEN_HAS] = { "has", PRECEDENCE_COMPARISON },
		[TOKEN_IN] = { "in", PRECEDENCE_COMPARISON },
		[TOKEN_NOT_IN] = { "not in", PRECEDENCE_COMPARISON },
		[TOKEN_PLUS] = { "+", PRECEDENCE_SUM, FILTER_ADD },
		[TOKEN_MINUS] = { "-", PRECEDENCE_SUM, FILTER_SUBTRACT },
		[TOKEN_TIMES] = { "*", PRECEDENCE_PRODUCT, FILTER_MULTIPLY },
		[TOKEN_DIVIDE] = { "/", PRECEDENCE_PRODUCT, FILTER_DIVIDE },
		[TOKEN_REMAINDER] = { "%", PRECEDENCE_PRODUCT, FILTER_REMAINDER },
		[TOKEN_MASK] = { "&", PRECEDENCE_PRODUCT, FILTER_MASK },
		[TOKEN_DOTS] = { ".." },
	};

	return &table[type];
}

struct node *node_new(struct token token)
{
	struct node node = { .type = token.type, .token = token.range, .range = token.range };

	return xmemdup(&node, sizeof(node));
}

void node_adopt(struct node *parent, struct node *child)
{
	vec_push(&parent->children, child);
	parent->height = MAX(parent->height, child->height + 1);
	parent->range.start = MIN(parent->range.start, child->range.start);
	parent->range.end = MAX(parent->range.end, child->range.end);
}

void node_free(struct node *node)
{
	if (!node)
		return;
	vec_each(&node->children, child)
		node_free(*child);
	vec_release(&node->children);
	pattern_free(node->pattern);
	free(node);
}

enum precedence node_precedence(const struct node *node)
{
	if (node->children.count == 1)
		return node->type == TOKEN_NOT ? PRECEDENCE_NOT : PRECEDENCE_SIGN;
	return operator_info(node->type)->precedence ?: PRECEDENCE_LEAF;
}

static void operation_print(const struct node *node, struct buffer *out)
{
	const char *spelling = operator_info(node->type)->spelling;
	enum precedence own = node_precedence(node);
	bool is_set = node->type == TOKEN_IN || node->type == TOKEN_NOT_IN;
	bool is_range = node->type == TOKEN_DOTS;

	node_print(node_left(node), is_range ? PRECEDENCE_NONE : own, out);
	for (size_t i = 1; i < node->children.count; i++) {
		if (is_set && i > 1)
			buffer_add_string(out, ", ");
		else
			buffer_printf(out, is_range ? "%s%s" : " %s %s", spelling,
				      is_set ? "(" : "");
		node_print(node->children.items[i], is_range ? PRECEDENCE_NONE : own + 1, out);
	}
	buffer_add_string(out, is_set ? ")" : "");
}

void node_print(const struct node *node, enum precedence context, struct buffer *out)
{
	bool bracketed = node_precedence(node) < context;

	buffer_add_string(out, bracketed ? "(" : "");
	if (node_is_leaf(node)) {
		buffer_add(out, range_bytes(node->token), node->token.end - node->token.start);
	} else if (node->children.count == 1) {
		buffer_add_string(out, operator_info(node->type)->spelling);
		/* Brackets count towards the limit on nesting, so a run of negations gets none. */
		node_print(node_left(node),
			   node->type == TOKEN_NOT && node_left(node)->type == TOKEN_NOT
				   ? PRECEDENCE_NOT
				   : PRECEDENCE_SIGN,
			   out);
	} else {
		operation_print(node, out);
	}
	buffer_add_string(out, bracketed ? ")" : "");
}
