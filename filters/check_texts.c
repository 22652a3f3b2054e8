// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests of texts and stacks. Each becomes one pattern, unless it compares two fields. */
#include "filters/checker.h"
#include "filters/pattern.h"
#include "filters/words.h"

#define COMM_MAX_BYTES 15

static bool is_choice(const struct checker *checker, const struct field_info *field,
		      struct source_range word)
{
	for (size_t i = 0; field_choice(checker->kinds.schema, field->id, i); i++)
		if (range_is(word, field_choice(checker->kinds.schema, field->id, i)))
			return true;
	return false;
}

/* A drop's reason is the kernel's own name, in capitals, and each kernel has more of them. */
static bool is_drop_reason(const struct checker *checker, const struct field_info *field,
			   const char *word)
{
	return field->id == FIELD_reason && kinds_any(checker->kinds, PROPERTY_DISCARD) && *word &&
	       !word[strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

static bool choice_check(struct checker *checker, const struct field_info *field,
			 const struct node *value)
{
	struct source_range content = text_content(value->token);
	struct snippet text = range_snippet(content);
	struct suggestions near = { .wanted = text.text };

	if (!field_choice(checker->kinds.schema, field->id, 0) ||
	    is_choice(checker, field, content) || is_drop_reason(checker, field, text.text))
		return true;
	error_set(checker->err, ERR_USAGE, "%s is never '%s'", field->name, text.text);
	for (size_t i = 0; field_choice(checker->kinds.schema, field->id, i); i++)
		suggest_consider(&near, field_choice(checker->kinds.schema, field->id, i));
	if (!suggest_append(&near, checker->err))
		for (size_t i = 0; field_choice(checker->kinds.schema, field->id, i); i++)
			error_append(checker->err, "%s%s", i ? ", " : "; it is one of ",
				     field_choice(checker->kinds.schema, field->id, i));
	range_show(value->token, checker->err);
	return false;
}

/* The kernel adds a number to a disk's name, after a `p` if that name ends in a digit. */
static bool names_partition(const char *name)
{
	static const char *const lettered[] = { "sd", "vd", "hd", "xvd" };
	size_t length = strlen(name), stem = length;

	while (stem && strchr("0123456789", name[stem - 1]))
		stem--;
	if (stem == length || stem < 3)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(lettered); i++)
		if (!strncmp(name, lettered[i], strlen(lettered[i])))
			return true;
	return name[stem - 1] == 'p' && strchr("0123456789", name[stem - 2]);
}

static bool device_check(struct checker *checker, const struct field_info *field,
			 const struct node *value)
{
	struct snippet text = range_snippet(text_content(value->token));
	bool is_path = !strncmp(text.text, "/dev/", strlen("/dev/"));
	const char *name = is_path ? text.text + strlen("/dev/") : text.text;

	if (field == FIELD_OF(device) && names_partition(name))
		return fail_at(
			checker->err, value->token,
			"device is a whole disk, and %s is a partition; write partition == %s",
			name, name);
	if (is_path && (field == FIELD_OF(device) || field == FIELD_OF(partition)))
		return fail_at(checker->err, value->token, "name it without /dev/: %s", name);
	return true;
}

static bool comm_check(struct checker *checker, const struct field_info *field,
		       const struct node *value)
{
	struct source_range name = text_content(value->token);
	size_t length = name.end - name.start;

	if (field != FIELD_OF(comm) || length <= COMM_MAX_BYTES ||
	    memchr(range_bytes(name), '\\', length))
		return true;
	name.end = name.start + COMM_MAX_BYTES;
	return fail_at(checker->err, value->token,
		       "Linux keeps only %d bytes of a thread's name; write \"%s\"", COMM_MAX_BYTES,
		       range_snippet(name).text);
}

static bool literal_check(struct checker *checker, const struct field_info *field,
			  const struct node *value, enum pattern_syntax syntax)
{
	const char *name = field->name;
	struct snippet text = range_snippet(value->range);
	struct number_word number;

	if (!node_is_leaf(value))
		return fail_at(checker->err, value->range,
			       "%s is text; put what it must match in quotes", name);
	if (value->type != TOKEN_STRING && number_read(value->token, &number))
		return fail_at(
			checker->err, value->range,
			"%s is text and cannot be compared with a number; for that text, write \"%s\"",
			name, text.text);
	if (syntax != PATTERN_LITERAL)
		return true;
	if (value->type == TOKEN_WORD && strpbrk(text.text, "*?"))
		return fail_at(checker->err, value->range,
			       "this comparison is exact; for a glob, write %s ~ \"%s\"", name,
			       text.text);
	return choice_check(checker, field, value) && device_check(checker, field, value) &&
	       comm_check(checker, field, value);
}

static bool operator_check(struct checker *checker, const struct node *test)
{
	const struct node *subject = node_left(test);
	const char *name = subject->field->name;

	if (node_has_type(subject, VALUE_STACK))
		return test->type == TOKEN_HAS ||
		       fail_at(checker->err, test->token,
			       "%s is a list of frames; write %s has \"GLOB\"", name, name);
	if (test->type == TOKEN_HAS)
		return fail_at(checker->err, test->token,
			       "only a stack has frames; for text, write %s ~ \"*PART*\"", name);
	if (test->type >= TOKEN_LESS && test->type <= TOKEN_AT_LEAST)
		return fail_at(
			checker->err, test->token,
			"%s is text and cannot be compared like a number; use ==, !=, ~, =~ or in",
			name);
	return true;
}

/* A word is a field only where a field could stand, and `kind == lock` means the kind. */
static bool other_field_bind(const struct checker *checker, const struct node *test)
{
	struct node *other = node_right(test);

	other->is_field = (test->type == TOKEN_EQUAL || test->type == TOKEN_UNEQUAL) &&
			  field_bind(checker, other) && node_has_type(other, VALUE_TEXT) &&
			  !is_choice(checker, node_left(test)->field, other->token);
	return other->is_field;
}

bool text_test_check(struct checker *checker, struct node *test)
{
	enum pattern_syntax syntax = test->type == TOKEN_REGEX ? PATTERN_REGEX : PATTERN_LITERAL;
	AUTO_VEC VEC(struct source_range) choices = { 0 };

	if (test->type == TOKEN_GLOB || test->type == TOKEN_HAS)
		syntax = PATTERN_GLOB;
	if (!operator_check(checker, test))
		return false;
	if (other_field_bind(checker, test))
		return field_kinds_check(checker, node_right(test));
	for (size_t i = 1; i < test->children.count; i++) {
		const struct node *value = test->children.items[i];

		if (!literal_check(checker, node_left(test)->field, value, syntax))
			return false;
		vec_push(&choices, text_content(value->token));
	}
	test->pattern = pattern_new(choices.items, choices.count, syntax, &checker->pattern_size,
				    checker->err);
	return test->pattern;
}
