// SPDX-License-Identifier: GPL-2.0-or-later
/* Precedence climbing over one grammar for conditions and values; the checker tells them apart. */
#include "filters/tree.h"
#include "filters/words.h"

struct parser {
	struct scanner scanner;
	struct token token; /* the next one */
	unsigned nesting;
	struct kinds kinds;
	struct error *err;
};

static struct node *expression_parse(struct parser *parser, enum precedence least);

/* Returns the next token, and scans the one after it in @mode. */
static struct token token_take(struct parser *parser, enum scan_mode mode)
{
	struct token taken = parser->token;

	parser->token = scanner_next(&parser->scanner, mode);
	return taken;
}

/* Habits from other languages and from word processors. */
static const char *stray_advice(struct source_range range)
{
	static const struct {
		const char *typed, *advice;
	} table[] = {
		{ "=", "write == to compare" },
		{ "===", "write ==" },
		{ "!==", "write !=" },
		{ "<>", "write !=" },
		{ "\u2260", "write !=" },
		{ "=>", "write >=" },
		{ "\u2265", "write >=" },
		{ "=<", "write <=" },
		{ "\u2264", "write <=" },
		{ "\u2212", "write -" },
		{ "\u2013", "write -, or .. for a range" },
		{ "\u2026", "write .. for a range" },
		{ "|", "write || or 'or'" },
		{ "~=", "write ~ for a glob, or =~ for a regular expression" },
		{ "!~", "write !(FIELD ~ GLOB) or !(FIELD =~ REGEX)" },
		{ "[", "write a set in parentheses: in (1, 2)" },
		{ "{", "write a set in parentheses: in (1, 2)" },
		{ "//", "a comment starts with #" },
		{ "/*", "a comment starts with #" },
		{ ";", "join conditions with && or ||" },
		{ ",", "join conditions with && or ||; a decimal point is '.'" },
		{ "like", "write ~ and a glob" },
		{ "contains", "write ~ \"*TEXT*\", or 'has' for a stack" },
		{ "is", "write ==" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (range_is(range, table[i].typed))
			return table[i].advice;
	return NULL;
}

static struct node *unexpected(struct parser *parser, const char *wanted)
{
	struct token token = parser->token;
	const char *advice = stray_advice(token.range);

	if (token.type == TOKEN_CURLY_QUOTE)
		error_set(parser->err, ERR_USAGE,
			  "this is a typographic quote; write a straight \" or '");
	else if (token.type == TOKEN_OPEN_STRING)
		error_set(parser->err, ERR_USAGE,
			  "this text is never closed; end it with a straight %c on the same line",
			  *range_bytes(token.range));
	else if (token.type == TOKEN_END)
		error_set(parser->err, ERR_USAGE, "the filter ends too soon; expected %s", wanted);
	else
		error_set(parser->err, ERR_USAGE, "unexpected '%s'; %s%s",
			  range_snippet(token.range).text, advice ? "" : "expected ",
			  advice ?: wanted);
	range_show(token.range, parser->err);
	return NULL;
}

/* A unit may stand apart from its number, by spaces alone. */
static void unit_join(struct parser *parser, struct node *number)
{
	struct source_range joined = range_between(number->token, parser->token.range);
	struct number_word unused;

	if (parser->token.type == TOKEN_WORD && number_read(joined, &unused)) {
		number->token = number->range = joined;
		token_take(parser, SCAN_EXPRESSION);
	}
}

static struct node *leaf_parse(struct parser *parser, const char *wanted)
{
	enum token_type type = parser->token.type;

	if (type != TOKEN_WORD && type != TOKEN_NUMBER && type != TOKEN_STRING)
		return unexpected(parser, wanted);

	struct node *leaf = node_new(token_take(parser, SCAN_EXPRESSION));

	if (type == TOKEN_NUMBER)
		unit_join(parser, leaf);
	return leaf;
}

/* Returns @parent with @child added. If there is no child, or no room, it frees both. */
static struct node *adopt(struct parser *parser, struct node *parent, struct node *child)
{
	AUTO_NODE struct node *node = parent;

	if (!child)
		return NULL;
	node_adopt(node, child);
	if (node->height <= TREE_MAX_HEIGHT ||
	    fail_at(parser->err, node->token, "more than %d operations depend on one another here",
		    TREE_MAX_HEIGHT))
		return TAKE(node);
	return NULL;
}

/* Parses what follows a prefix operator or an opening parenthesis. */
static struct node *nested_parse(struct parser *parser, struct token opener, enum precedence least)
{
	if (parser->nesting == FILTER_MAX_NESTING &&
	    !fail_at(parser->err, opener.range, "the filter is nested more than %d levels deep",
		     FILTER_MAX_NESTING))
		return NULL;
	parser->nesting++;

	struct node *node = expression_parse(parser, least);

	parser->nesting--;
	return node;
}

static struct node *operand_parse(struct parser *parser)
{
	struct token token = parser->token;

	if (token.type != TOKEN_NOT && token.type != TOKEN_MINUS && token.type != TOKEN_OPEN)
		return leaf_parse(parser, "a field or a value");
	token_take(parser, SCAN_EXPRESSION);
	if (token.type != TOKEN_OPEN)
		return adopt(
			parser, node_new(token),
			nested_parse(parser, token,
				     token.type == TOKEN_NOT ? PRECEDENCE_NOT : PRECEDENCE_SIGN));

	AUTO_NODE struct node *inner = nested_parse(parser, token, PRECEDENCE_OR);

	if (!inner)
		return NULL;
	if (parser->token.type != TOKEN_CLOSE)
		return unexpected(parser, "an operator or ')'");
	inner->range = range_between(token.range, token_take(parser, SCAN_EXPRESSION).range);
	return TAKE(inner);
}

static struct node *bound_parse(struct parser *parser)
{
	if (parser->token.type != TOKEN_MINUS)
		return leaf_parse(parser, "a value");

	struct node *sign = node_new(token_take(parser, SCAN_EXPRESSION));

	return adopt(parser, sign, leaf_parse(parser, "a number"));
}

/* Members are literals, so that 0-3 cannot pass for a range and mean -3. */
static struct node *member_parse(struct parser *parser)
{
	AUTO_NODE struct node *low = bound_parse(parser);

	if (low && parser->token.type == TOKEN_MINUS)
		return unexpected(parser, "'..' in a range, as in 0..3");
	if (!low || parser->token.type != TOKEN_DOTS)
		return TAKE(low);

	struct node *range = node_new(token_take(parser, SCAN_EXPRESSION));

	node_adopt(range, TAKE(low));
	return adopt(parser, range, bound_parse(parser));
}

static struct node *set_parse(struct parser *parser, struct node *test, enum scan_mode mode)
{
	AUTO_NODE struct node *node = test;

	if (parser->token.type != TOKEN_OPEN)
		return adopt(parser, TAKE(node), member_parse(parser));
	token_take(parser, mode);
	do {
		node = adopt(parser, node, member_parse(parser));
		if (!node)
			return NULL;
		if (parser->token.type == TOKEN_COMMA)
			token_take(parser, mode);
		else if (parser->token.type != TOKEN_CLOSE)
			return unexpected(parser, "',' or ')'");
	} while (parser->token.type != TOKEN_CLOSE);
	node->range.end = token_take(parser, SCAN_EXPRESSION).range.end;
	return TAKE(node);
}

/* Text follows a field of text, and a misspelt field too: its own error says more than the next. */
static enum scan_mode mode_after(const struct parser *parser, const struct node *left,
				 enum token_type comparison)
{
	bool ambiguous;
	s64 unused;

	if (comparison == TOKEN_GLOB || comparison == TOKEN_REGEX || comparison == TOKEN_HAS)
		return SCAN_TEXT;
	if (left->type != TOKEN_WORD || constant_find(left->token, &unused))
		return SCAN_EXPRESSION;
	const struct field_info *field = field_find_word(parser->kinds, left->token, &ambiguous);

	return !field || field->type >= VALUE_TEXT ? SCAN_TEXT : SCAN_EXPRESSION;
}

static struct node *comparison_parse(struct parser *parser, struct node *subject)
{
	AUTO_NODE struct node *left = subject;
	enum scan_mode mode = mode_after(parser, left, parser->token.type);
	struct token token = parser->token;

	if (token.type == TOKEN_NOT) {
		token_take(parser, SCAN_EXPRESSION);
		if (parser->token.type != TOKEN_IN)
			return unexpected(parser, "'in'; to negate anything else, write !(...)");
		token = (struct token){ TOKEN_NOT_IN,
					range_between(token.range, parser->token.range) };
	}
	token_take(parser, mode);

	struct node *node = node_new(token);

	node_adopt(node, TAKE(left));
	if (token.type == TOKEN_IN || token.type == TOKEN_NOT_IN)
		return set_parse(parser, node, mode);
	return adopt(parser, node, expression_parse(parser, PRECEDENCE_SUM));
}

static struct node *expression_parse(struct parser *parser, enum precedence least)
{
	struct node *left = operand_parse(parser);

	/* Whether @left was made by this loop, and not in parentheses. */
	for (bool chained = false; left; chained = true) {
		enum token_type type = parser->token.type;
		enum precedence own =
			operator_info(type == TOKEN_NOT ? TOKEN_NOT_IN : type)->precedence;

		if (own < least)
			break;
		if (own == PRECEDENCE_COMPARISON) {
			left = comparison_parse(parser, left);
			continue;
		}
		struct token token = token_take(parser, SCAN_EXPRESSION);

		if (own > PRECEDENCE_AND || !chained || left->type != type) {
			struct node *parent = node_new(token);

			node_adopt(parent, left);
			left = parent;
		}
		left = adopt(parser, left, expression_parse(parser, own + 1));
	}
	return left;
}

struct node *syntax_parse(const struct filter_source *source, struct kinds kinds, struct error *err)
{
	struct parser parser = { .kinds = kinds, .err = err };
	AUTO_NODE struct node *tree = NULL;
	bool whole = false;

	scanner_init(&parser.scanner, source);
	token_take(&parser, SCAN_EXPRESSION);
	if (parser.token.type == TOKEN_END)
		error_set(err, ERR_USAGE, "%s is empty; write a condition, like duration > 10ms",
			  source->path ?: "the filter");
	else
		tree = expression_parse(&parser, PRECEDENCE_OR);
	if (tree)
		whole = parser.token.type == TOKEN_END ||
			unexpected(&parser, "an operator, such as == or &&");
	scanner_release(&parser.scanner);
	return whole ? TAKE(tree) : NULL;
}
