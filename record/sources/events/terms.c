// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/terms.h"

#include <inttypes.h>
#include <stdarg.h>

#define UNKNOWN ((struct term){ 0 })

struct term term_printf(struct strings *texts, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	vec_push(texts, text);
	return (struct term){ text };
}

struct term term_constant(struct strings *texts, s64 value, bool is_signed, bool is_narrow)
{
	if (is_narrow)
		value = is_signed ? (s32)value : (s64)(u32)value;
	return (struct term){ term_printf(texts, "%" PRIu64, (u64)value).text,
			      true,
			      is_signed,
			      false,
			      is_narrow,
			      value };
}

static struct term wide(struct strings *texts, u64 value)
{
	return term_constant(texts, (s64)value, false, false);
}

/* A cast keeps libtraceevent from taking the right operand apart. */
static struct term joined(struct strings *texts, struct term left, const char *operation,
			  struct term right)
{
	return term_printf(texts, "(%s %s %s%s)", left.text, operation,
			   *right.text == '(' ? "(u64)" : "", right.text);
}

/* libtraceevent 1.7 has no such operator. */
static struct term exclusive_or(struct strings *texts, struct term a, struct term b)
{
	return joined(texts, joined(texts, a, "|", b), "-", joined(texts, a, "&", b));
}

struct term term_cast(struct strings *texts, struct term term, u64 size_bytes, bool is_signed)
{
	const bool is_narrow = size_bytes < sizeof(u64);
	const u64 sign = 1ULL << (is_narrow ? size_bytes * 8 - 1 : 63), mask = sign | (sign - 1);

	if (!term.text || !size_bytes)
		return UNKNOWN;
	if (term.is_constant)
		return term_constant(texts,
				     (s64)(is_signed ? (((u64)term.value & mask) ^ sign) - sign
						     : (u64)term.value & mask),
				     is_signed || size_bytes < sizeof(int), is_narrow);
	if (is_narrow)
		term = joined(texts, term, "&", wide(texts, mask));
	if (is_narrow && is_signed)
		term = joined(texts, exclusive_or(texts, term, wide(texts, sign)), "-",
			      wide(texts, sign));
	term.is_signed = is_signed || size_bytes < sizeof(int);
	term.is_narrow = is_narrow;
	return term;
}

struct term term_unary(struct strings *texts, char operation, struct term term)
{
	const struct term zero = term_constant(texts, 0, true, true);

	if (operation == '-')
		return term_binary(texts, zero, "-", term);
	if (operation == '!')
		return term_binary(texts, term, "==", zero);
	return operation == '~'
		       ? term_binary(texts, term, "^", term_constant(texts, -1, true, true))
		       : term;
}

static bool is_one_of(const char *operation, const char *operations)
{
	AUTO_FREE char *spaced = xasprintf(" %s ", operation);

	return strstr(operations, spaced);
}

static u64 ordered(u64 a, const char *operation, u64 b)
{
	if (a == b)
		return operation[1] == '=';
	return (a < b) == (*operation == '<');
}

static u64 folded(u64 a, const char *operation, u64 b, bool is_signed)
{
	const bool doubled = operation[1] == *operation;

	switch (*operation) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return !b			   ? 0
		       : is_signed && (s64)b != -1 ? (u64)((s64)a / (s64)b)
		       : is_signed		   ? -a
						   : a / b;
	case '%':
		return !b || (is_signed && (s64)b == -1) ? 0
		       : is_signed			 ? (u64)((s64)a % (s64)b)
							 : a % b;
	case '^':
		return a ^ b;
	case '&':
		return doubled ? a && b : a & b;
	case '|':
		return doubled ? a || b : a | b;
	case '=':
		return a == b;
	case '!':
		return a != b;
	case '<':
		return doubled ? a << b % 64 : ordered(a, operation, b);
	default:
		return !doubled	   ? ordered(a, operation, b)
		       : is_signed ? (u64)((s64)a >> b % 64)
				   : a >> b % 64;
	}
}

/* Unsigned numbers are then in the order of the signed ones. */
static struct term biased(struct strings *texts, struct term term)
{
	return term.is_constant ? wide(texts, (u64)term.value ^ 1ULL << 63)
				: joined(texts, term, "+", wide(texts, 1ULL << 63));
}

/* Division and shifting work on the magnitude of a negative number, or on its complement. */
static struct term of_signed(struct strings *texts, struct term left, const char *operation,
			     struct term right)
{
	const struct term mirror = wide(texts, *operation == '>' ? UINT64_MAX : 0);
	const struct term mirrored =
		joined(texts, mirror, "-",
		       joined(texts, joined(texts, mirror, "-", left), operation, right));

	return term_printf(texts, "(%s ? %s : %s)", joined(texts, left, ">>", wide(texts, 63)).text,
			   mirrored.text, joined(texts, left, operation, right).text);
}

struct term term_binary(struct strings *texts, struct term left, const char *operation,
			struct term right)
{
	if (!left.text || !right.text)
		return UNKNOWN;
	const bool shifts = is_one_of(operation, " << >> "),
		   orders = is_one_of(operation, " < > <= >= ");
	const bool is_truth = orders || is_one_of(operation, " == != && || ");
	const bool is_narrow = left.is_narrow && (shifts || right.is_narrow);
	const bool is_signed = (left.is_signed || (left.is_narrow && !is_narrow)) &&
			       (shifts || right.is_signed || (right.is_narrow && !is_narrow));

	if (is_narrow && !is_signed && !shifts) {
		left = left.is_signed ? term_cast(texts, left, sizeof(int), false) : left;
		right = right.is_signed ? term_cast(texts, right, sizeof(int), false) : right;
	}
	if (orders && is_signed) {
		left = biased(texts, left);
		right = biased(texts, right);
	}
	if (left.is_constant && right.is_constant)
		return term_constant(
			texts, (s64)folded((u64)left.value, operation, (u64)right.value, is_signed),
			is_signed || is_truth, is_narrow || is_truth);
	struct term term = *operation == '^' ? exclusive_or(texts, left, right)
					     : joined(texts, left, operation, right);

	if (is_signed && (is_one_of(operation, " / % >> ")))
		term = of_signed(texts, left, operation, right);
	if (is_narrow && !is_signed && is_one_of(operation, " + - * << "))
		term = term_cast(texts, term, sizeof(int), false);
	term.is_signed = is_signed || is_truth;
	term.is_narrow = is_narrow || is_truth;
	return term;
}

struct term term_choice(struct strings *texts, struct term condition, struct term yes,
			struct term no)
{
	if (condition.is_constant)
		return condition.value ? yes : no;
	if (!condition.text || !yes.text || !no.text)
		return UNKNOWN;
	struct term term = term_printf(texts, "(%s ? %s : %s)", condition.text, yes.text, no.text);

	term.is_signed = yes.is_signed && no.is_signed;
	term.is_narrow = yes.is_narrow && no.is_narrow;
	term.is_string = yes.is_string && no.is_string;
	return term;
}
