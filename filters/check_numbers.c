// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests of numbers: gives each literal its value, and keeps times apart from other numbers. */
#include <ctype.h>

#include "filters/checker.h"
#include "filters/words.h"

/* What a number can be taken as. Zero, and a field spelt with _ns, are both. */
enum dimension {
	DIMENSION_WRONG,
	DIMENSION_PLAIN,
	DIMENSION_TIME,
	DIMENSION_EITHER = DIMENSION_PLAIN | DIMENSION_TIME,
};

struct number_checker {
	struct checker *checker;
	struct error *err;
	const struct node *subject;
	bool about_time; /* so that 5m is minutes */
};

static bool mentions_time(const struct checker *checker, struct node *node)
{
	vec_each(&node->children, child)
		if (mentions_time(checker, *child))
			return true;
	return field_bind(checker, node) && node_has_type(node, VALUE_TIME);
}

static enum dimension literal_check(struct number_checker *numbers, struct node *node)
{
	struct snippet text = range_snippet(node->token);
	struct number_word number;

	if (text.text[0] == '0' && isdigit((unsigned char)text.text[1]))
		return fail_at(
			numbers->err, node->token,
			"write numbers without leading zeros or separators; hexadecimal starts with 0x");
	if (number_read(node->token, &number)) {
		bool is_time = number.is_time && (numbers->about_time || !number.is_size);

		node->value = is_time ? number.value_ns : number.value;
		if (is_time)
			return DIMENSION_TIME;
		return number.plain && !number.value ? DIMENSION_EITHER : DIMENSION_PLAIN;
	}
	if (!text.text[strspn(text.text, "0123456789")])
		return fail_at(numbers->err, node->token, "%s does not fit in 64 signed bits",
			       text.text);
	if (!text.text[strspn(text.text, "0123456789.")])
		return fail_at(numbers->err, node->token, "a fraction needs a unit, as in %s%s",
			       text.text, numbers->about_time ? "s" : "k");
	return fail_at(
		numbers->err, node->token,
		"'%s' is not a number in range; times end in ns, us, ms, s, m or h, and sizes in k, M, G or T",
		text.text);
}

static enum dimension word_check(struct number_checker *numbers, struct node *node)
{
	if (!field_bind(numbers->checker, node))
		return constant_find(node->token, &node->value)
			       ? DIMENSION_PLAIN
			       : word_refuse(numbers->checker, node);

	const struct field_info *info = node->field;

	if (info->type >= VALUE_TEXT)
		return fail_at(numbers->err, node->token, "%s is not a number, but %s", info->name,
			       info->type == VALUE_TEXT ? "text" : "a stack");
	if (!field_kinds_check(numbers->checker, node))
		return DIMENSION_WRONG;
	if (info->type != VALUE_TIME)
		return DIMENSION_PLAIN;
	return range_is(node->token, info->name) ? DIMENSION_TIME : DIMENSION_EITHER;
}

static enum dimension string_check(struct number_checker *numbers, struct node *node)
{
	struct source_range content = text_content(node->token);
	struct number_word number;

	if (node_has_type(numbers->subject, VALUE_ERRNO) && constant_find(content, &node->value))
		return DIMENSION_PLAIN;
	if (number_read(content, &number))
		return fail_at(numbers->err, node->token,
			       "text cannot be compared with a number; write %s without the quotes",
			       range_snippet(content).text);
	return fail_at(
		numbers->err, node->token,
		"text cannot be compared with a number; for text, use a field such as comm or name");
}

/* The dimension that @a and @b, the two sides of a comparison or a sum, have in common. */
static enum dimension dimensions_agree(struct number_checker *numbers, const struct node *a,
				       enum dimension of_a, const struct node *b,
				       enum dimension of_b)
{
	if (of_a & of_b || !of_a || !of_b)
		return of_a & of_b;

	const struct node *plain = of_a == DIMENSION_PLAIN ? a : b, *time = plain == a ? b : a;
	struct snippet text = range_snippet(plain->range);

	if (!text.text[strspn(text.text, "-0123456789")])
		return fail_at(numbers->err, plain->range,
			       "%s needs a unit: %sns, %sus, %sms or %ss?", text.text, text.text,
			       text.text, text.text, text.text);
	return fail_at(numbers->err, plain->range,
		       "%s is a time and %s is not; give both a unit of time, or neither",
		       range_snippet(time->range).text, text.text);
}

static enum dimension product_dimension(struct number_checker *numbers, const struct node *node,
					enum dimension left, enum dimension right)
{
	if (left == DIMENSION_EITHER || right == DIMENSION_EITHER)
		return DIMENSION_EITHER;
	if (right == DIMENSION_PLAIN)
		return left;
	if (node->type == TOKEN_TIMES && left == DIMENSION_PLAIN)
		return DIMENSION_TIME;
	if (node->type == TOKEN_DIVIDE && left == DIMENSION_TIME)
		return DIMENSION_PLAIN;
	return fail_at(numbers->err, node->token, "%s; for a rate, write bytes * 1s / duration",
		       node->type == TOKEN_TIMES ? "two times cannot be multiplied"
						 : "only a time can be divided by a time");
}

static enum dimension value_check(struct number_checker *numbers, struct node *node)
{
	if (node->type == TOKEN_NUMBER)
		return literal_check(numbers, node);
	if (node->type == TOKEN_WORD)
		return word_check(numbers, node);
	if (node->type == TOKEN_STRING)
		return string_check(numbers, node);
	if (node_precedence(node) <= PRECEDENCE_COMPARISON)
		return fail_at(numbers->err, node->range,
			       "this is a condition, not a number; join conditions with && or ||");

	enum dimension left = value_check(numbers, node_left(node));

	if (!left || node->children.count == 1)
		return left;

	enum dimension right = value_check(numbers, node_right(node));

	if (right && (node->type == TOKEN_TIMES || node->type == TOKEN_DIVIDE))
		return product_dimension(numbers, node, left, right);
	return dimensions_agree(numbers, node_left(node), left, node_right(node), right);
}

static bool bound_check(struct number_checker *numbers, struct node *bound)
{
	struct node *leaf = node_is_leaf(bound) ? bound : node_left(bound);

	if (leaf->is_field)
		return fail_at(numbers->err, leaf->token,
			       "a set holds only constants; compare two fields with == or <");
	if (leaf != bound && __builtin_sub_overflow(0, leaf->value, &bound->value))
		return fail_at(numbers->err, bound->range, "this does not fit in 64 signed bits");
	return true;
}

static bool member_check(struct number_checker *numbers, struct node *member)
{
	if (member->type != TOKEN_DOTS)
		return bound_check(numbers, member);

	struct node *low = node_left(member), *high = node_right(member);

	if (!bound_check(numbers, low) || !bound_check(numbers, high))
		return false;
	return low->value <= high->value ||
	       fail_at(numbers->err, member->range, "this range is backwards; write %s..%s",
		       range_snippet(high->range).text, range_snippet(low->range).text);
}

/* Errors are positive in errno and negative in ret; the other sign would never match. */
static bool sign_check(struct number_checker *numbers, const struct node *value)
{
	const struct node *subject = numbers->subject;

	if (node_has_type(subject, VALUE_ERRNO) && node_precedence(value) == PRECEDENCE_SIGN)
		return fail_at(numbers->err, value->range, "%s is never negative; write %s",
			       subject->field->name, range_snippet(node_left(value)->range).text);
	if (subject->is_field && subject->field == FIELD_OF(ret) && value->type == TOKEN_WORD &&
	    *range_bytes(value->token) == 'E')
		return fail_at(numbers->err, value->range,
			       "a failure returns a negative number; write -%s",
			       range_snippet(value->token).text);
	return true;
}

bool number_test_check(struct checker *checker, struct node *test)
{
	struct node *subject = node_left(test);
	struct number_checker numbers = { checker, checker->err, subject,
					  mentions_time(checker, test) };
	enum dimension dimension = value_check(&numbers, subject);
	bool is_set = test->type == TOKEN_IN || test->type == TOKEN_NOT_IN;

	if (!dimension)
		return false;
	if (test->type == TOKEN_GLOB || test->type == TOKEN_REGEX || test->type == TOKEN_HAS)
		return fail_at(
			checker->err, test->token,
			"%s is a number, which no pattern matches; use ==, <, > or in (LOW..HIGH)",
			range_snippet(subject->range).text);
	for (size_t i = 1; i < test->children.count; i++) {
		struct node *other = test->children.items[i];

		if (!dimensions_agree(&numbers, subject, dimension, other,
				      value_check(&numbers, other)) ||
		    !sign_check(&numbers, other) || (is_set && !member_check(&numbers, other)))
			return false;
	}
	return true;
}
