// SPDX-License-Identifier: GPL-2.0-or-later
#include "filters/checker.h"

#include "filters/words.h"
#include "model/events.h"

bool field_bind(const struct checker *checker, struct node *node)
{
	bool ambiguous;

	if (node->type == TOKEN_WORD && !node->field)
		node->field = field_find_word(checker->kinds, node->token, &ambiguous);
	node->is_field = node->field;
	return node->is_field;
}

static void kinds_append(struct kinds kinds, const char *conjunction, struct error *err)
{
	size_t after = kinds_count(kinds);

	if (after > KIND_COUNT)
		return error_append(err, "%s", kinds_format(kinds).text);
	kinds_each(&kinds, kind) {
		after--;
		error_append(err, "%s%s", kind->name, after > 1 ? ", " : after ? conjunction : "");
	}
}

bool field_kinds_check(struct checker *checker, const struct node *node)
{
	bool ambiguous;

	field_find_word(checker->kinds, node->token, &ambiguous);
	if (ambiguous)
		return fail_at(checker->err, node->token, AMBIGUOUS_FIELD, node->field->name);
	if (kinds_count(kinds_having(checker->kinds, node->field)))
		return true;
	error_set(checker->err, ERR_USAGE, "spans of kind ");
	kinds_append(checker->kinds, " or ", checker->err);
	error_append(checker->err, " have no %s; it is a field of ", node->field->name);
	kinds_append(kinds_having(kinds_all(checker->kinds.schema), node->field), " and ",
		     checker->err);
	range_show(node->token, checker->err);
	return false;
}

/* What other tools call these fields. */
static const char *field_synonym(struct source_range word)
{
	static const char *const table[][2] = {
		{ "latency", "duration" }, { "elapsed", "duration" }, { "size", "bytes" },
		{ "len", "bytes" },	   { "disk", "device" },      { "dev", "device" },
		{ "tgid", "pid" },	   { "process", "comm" },     { "command", "comm" },
		{ "retval", "ret" },	   { "filename", "path" },    { "file", "path" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (range_is(word, table[i][0]))
			return table[i][1];
	return NULL;
}

bool word_refuse(struct checker *checker, const struct node *node)
{
	struct snippet word = range_snippet(node->token);
	struct suggestions near = { .wanted = field_synonym(node->token) ?: word.text };
	char *suffix = strstr(word.text, "_ns");

	error_set(checker->err, ERR_USAGE, "there is no field '%s'", word.text);
	if (suffix)
		*suffix = 0;
	for (size_t id = 0; id < schema_field_count(checker->kinds.schema); id++)
		suggest_consider(&near, schema_field(checker->kinds.schema, id)->name);
	if (!near.count)
		constants_suggest(&near);
	while (near.count > 1 && near.best[near.count - 1].distance > near.best[0].distance)
		near.count--;
	if (!suggest_append(&near, checker->err))
		error_append(checker->err, "; `kanalyze fields` lists them");
	range_show(node->token, checker->err);
	return false;
}

/* An argument that may be a number or a string is the string where it is compared with one. */
static void twin_choose(const struct checker *checker, const struct node *test, struct node *left)
{
	const struct node *right = node_right(test);
	AUTO_FREE char *name = xasprintf("%s" ARGUMENT_TEXT_SUFFIX, left->field->name);
	bool ambiguous;
	s64 unused;

	if (test->type == TOKEN_GLOB || test->type == TOKEN_REGEX || right->type == TOKEN_STRING ||
	    (right->type == TOKEN_WORD && !constant_find(right->token, &unused) &&
	     !field_find_word(checker->kinds, right->token, &ambiguous)))
		left->field = field_find(checker->kinds, name, &ambiguous) ?: left->field;
}

static bool comparison_check(struct checker *checker, struct node *test)
{
	struct node *left = node_left(test), *right = node_right(test);

	if (left->type == TOKEN_STRING &&
	    (test->type == TOKEN_EQUAL || test->type == TOKEN_UNEQUAL)) {
		test->children.items[0] = right;
		test->children.items[1] = left;
		left = right;
	}
	if (node_precedence(left) == PRECEDENCE_COMPARISON)
		return fail_at(checker->err, test->token,
			       "comparisons cannot be chained; join them with && or ||");
	if (field_bind(checker, left))
		twin_choose(checker, test, left);
	if (left->field && left->field->type >= VALUE_TEXT)
		return field_kinds_check(checker, left) && text_test_check(checker, test);
	return number_test_check(checker, test);
}

/* A value where a condition belongs. Only a truth value will do. */
static bool value_check(struct checker *checker, struct node *node)
{
	if (range_is(node->token, "true") || range_is(node->token, "false"))
		return constant_find(node->token, &node->value);
	if (node->type == TOKEN_WORD && !field_bind(checker, node))
		return word_refuse(checker, node);
	if (node_has_type(node, VALUE_BOOL))
		return field_kinds_check(checker, node);
	if (node->type == TOKEN_STRING)
		return fail_at(
			checker->err, node->range,
			"this is text, not a condition; remove the quotes around a whole filter, or write FIELD == %s",
			range_snippet(node->token).text);

	const char *example = node_has_type(node, VALUE_STACK)	? "has \"GLOB\""
			      : node_has_type(node, VALUE_TEXT) ? "~ \"GLOB\""
								: "> 0";

	return fail_at(checker->err, node->range,
		       "this is a value, not a condition; compare it, as in %s %s",
		       range_snippet(node->range).text, example);
}

static bool condition_check(struct checker *checker, struct node *node)
{
	if (node_precedence(node) == PRECEDENCE_COMPARISON)
		return comparison_check(checker, node);
	if (node_precedence(node) > PRECEDENCE_COMPARISON)
		return value_check(checker, node);
	vec_each(&node->children, child)
		if (!condition_check(checker, *child))
			return false;
	return true;
}

bool syntax_check(struct node *tree, struct kinds kinds, struct error *err)
{
	struct checker checker = { .kinds = kinds, .err = err };

	return condition_check(&checker, tree);
}
