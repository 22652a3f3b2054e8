// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/filters/generate.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <regex.h>

typedef __int128 wide;
#define ABSENT ((wide)1 << 100)

struct values {
	wide of[SAMPLE_SPANS];
};

static const enum field number_fields[] = { FIELD_pid, FIELD_cpu, FIELD_sector, FIELD_bytes };
static const enum field text_fields[] = { FIELD_comm, FIELD_cgroup, FIELD_device };
static const s64 numbers[] = { 0,  1,	 2,	    3,		7,	   8,	     -1,
			       -2, 4096, 1LL << 32, 3037000500, INT64_MAX, INT64_MIN };
static const char *const texts[] = { "", "a", "b", "ab", "abc", "cab", "aab", "bcbc", "a/b" };

void generator_init(struct generator *generator, u64 seed)
{
	*generator = (struct generator){ .seed = seed << 32 };
	for (struct plain_span *span = generator->spans; span < generator->spans + SAMPLE_SPANS;
	     span++) {
		for (size_t i = 0; i < ARRAY_SIZE(number_fields); i++) {
			span->numbers[number_fields[i]] = RANDOM_OF(&generator->seed, numbers);
			span->has_number |= (u64)(random_below(&generator->seed, 8) > 0)
					    << number_fields[i];
		}
		for (size_t i = 0; i < ARRAY_SIZE(text_fields); i++)
			if (random_below(&generator->seed, 8))
				span->texts[text_fields[i]] = RANDOM_OF(&generator->seed, texts);
	}
}

void generator_release(struct generator *generator)
{
	vec_release(&generator->text);
}

void glob_generate(u64 *seed, struct buffer *out)
{
	static const char *const parts[] = { "a", "b",	  "c",	  "*",	   "*",
					     "?", "[ab]", "[!a]", "[a-c]", "\\*" };

	for (u64 count = random_below(seed, 5); count; count--)
		buffer_add_string(out, RANDOM_OF(seed, parts));
}

void regex_generate(u64 *seed, unsigned depth, struct buffer *out)
{
	static const char *const atoms[] = { "a",    "b",    "c",	    ".",
					     "[ab]", "[^a]", "[[:alpha:]]", "\\." };
	static const char *const repeats[] = { "", "", "", "*", "+", "?", "{2}", "{0,2}", "{2,}" };

	for (u64 count = 1 + random_below(seed, 3); count; count--) {
		if (depth && !random_below(seed, 3)) {
			buffer_add_byte(out, '(');
			regex_generate(seed, depth - 1, out);
			buffer_add_byte(out, '|');
			regex_generate(seed, depth - 1, out);
			buffer_add_byte(out, ')');
		} else {
			buffer_add_string(out, RANDOM_OF(seed, atoms));
		}
		buffer_add_string(out, RANDOM_OF(seed, repeats));
	}
}

static s64 literal_generate(struct generator *generator, s64 least)
{
	s64 value = RANDOM_OF(&generator->seed, numbers);

	value = MAX(value, least);
	if (value == INT64_MIN || !random_below(&generator->seed, 4))
		buffer_printf(&generator->text, "0x%" PRIx64, (u64)value);
	else
		buffer_printf(&generator->text, "%" PRId64, value);
	return value;
}

static wide naive_calculate(char sign, wide a, wide b)
{
	if (a == ABSENT || b == ABSENT || (!b && (sign == '/' || sign == '%')))
		return ABSENT;

	wide result = sign == '+'   ? a + b
		      : sign == '-' ? a - b
		      : sign == '*' ? a * b
		      : sign == '/' ? a / b
		      : sign == '%' ? a % b
				    : a & b;

	return result < INT64_MIN || result > INT64_MAX ? ABSENT : result;
}

static struct values leaf_generate(struct generator *generator)
{
	enum field field = RANDOM_OF(&generator->seed, number_fields);
	bool is_field = random_below(&generator->seed, 2);
	s64 literal = is_field ? 0 : literal_generate(generator, INT64_MIN);
	struct values values;

	buffer_add_string(&generator->text, is_field ? schema_field(NULL, field)->name : "");
	for (size_t i = 0; i < SAMPLE_SPANS; i++) {
		const struct plain_span *span = &generator->spans[i];

		values.of[i] = span->has_number >> field & 1 ? span->numbers[field] : ABSENT;
		values.of[i] = is_field ? values.of[i] : literal;
	}
	return values;
}

/* Every operation is in parentheses, so that only printing has to know about precedence. */
static struct values value_generate(struct generator *generator, unsigned depth)
{
	if (!depth || random_below(&generator->seed, 2))
		return leaf_generate(generator);

	bool negation = !random_below(&generator->seed, 8);
	char sign = "-+*/%&"[negation ? 0 : random_below(&generator->seed, 6)];
	struct values left = { 0 };

	buffer_add_byte(&generator->text, '(');
	if (!negation)
		left = value_generate(generator, depth - 1);
	buffer_printf(&generator->text, " %c ", sign);

	struct values right = value_generate(generator, depth - 1);

	buffer_add_byte(&generator->text, ')');
	for (size_t i = 0; i < SAMPLE_SPANS; i++)
		left.of[i] = naive_calculate(sign, left.of[i], right.of[i]);
	return left;
}

static u32 comparison_generate(struct generator *generator)
{
	/* Indexed by a bit each for less, equal and greater. */
	static const char *const signs[] = { NULL, "<", "==", "<=", ">", "!=", ">=" };
	u64 orders = 1 + random_below(&generator->seed, 6);
	struct values left = value_generate(generator, 3);
	u32 holds = 0;

	buffer_printf(&generator->text, " %s ", signs[orders]);

	struct values right = value_generate(generator, 2);

	for (size_t i = 0; i < SAMPLE_SPANS; i++)
		if (left.of[i] != ABSENT && right.of[i] != ABSENT)
			holds |= (u32)(orders >> (COMPARE(left.of[i], right.of[i]) + 1) & 1) << i;
	return holds;
}

static u32 set_generate(struct generator *generator)
{
	struct values subject = value_generate(generator, 1);
	bool negated = random_below(&generator->seed, 2);
	u32 inside = 0, present = 0;

	buffer_add_string(&generator->text, negated ? " not in (" : " in (");
	for (u64 count = 1 + random_below(&generator->seed, 6); count; count--) {
		s64 low = literal_generate(generator, INT64_MIN), high = low;

		if (!random_below(&generator->seed, 3)) {
			buffer_add_string(&generator->text, "..");
			high = literal_generate(generator, low);
		}
		buffer_add_byte(&generator->text, count > 1 ? ',' : ')');
		for (size_t i = 0; i < SAMPLE_SPANS; i++) {
			inside |= (u32)(subject.of[i] >= low && subject.of[i] <= high) << i;
			present |= (u32)(subject.of[i] != ABSENT) << i;
		}
	}
	return (negated ? ~inside : inside) & present;
}

static u32 text_test_generate(struct generator *generator)
{
	static const char *const signs[] = { "==", "!=", "~", "=~" };
	enum field field = RANDOM_OF(&generator->seed, text_fields);
	u64 sign = random_below(&generator->seed, ARRAY_SIZE(signs));
	AUTO_BUFFER struct buffer built = { 0 };
	regex_t regex;
	u32 holds = 0;

	if (sign < 2)
		buffer_add_string(&built, RANDOM_OF(&generator->seed, texts));
	else if (sign == 2)
		glob_generate(&generator->seed, &built);
	else
		regex_generate(&generator->seed, 0, &built);

	const char *pattern = buffer_string(&built);

	buffer_printf(&generator->text, "%s %s '%s'", schema_field(NULL, field)->name, signs[sign],
		      pattern);
	if (regcomp(&regex, sign == 3 ? pattern : "", REG_EXTENDED | REG_NOSUB))
		ck_abort_msg("libc refuses %s", pattern);
	for (size_t i = 0; i < SAMPLE_SPANS; i++) {
		const char *text = generator->spans[i].texts[field];

		if (text && (sign < 2	 ? !strcmp(text, pattern) == !sign
			     : sign == 2 ? !fnmatch(pattern, text, 0)
					 : !regexec(&regex, text, 0, NULL, 0)))
			holds |= 1U << i;
	}
	regfree(&regex);
	return holds;
}

u32 condition_generate(struct generator *generator, unsigned depth)
{
	static u32 (*const tests[])(struct generator *) = { comparison_generate, set_generate,
							    text_test_generate };
	static const char *const joints[] = { " && ", " and ", " || ", " OR\n" };

	if (!depth || !random_below(&generator->seed, 3))
		return RANDOM_OF(&generator->seed, tests)(generator);

	bool negated = !random_below(&generator->seed, 3);
	u32 any = 0;

	buffer_add_string(&generator->text, negated ? "!(" : "(");

	u32 all = condition_generate(generator, depth - 1);

	for (u64 count = random_below(&generator->seed, 3); count; count--) {
		u64 joint = random_below(&generator->seed, ARRAY_SIZE(joints));

		buffer_add_string(&generator->text, joints[joint]);
		if (joint >= 2) {
			any |= all;
			all = UINT32_MAX;
		}
		all &= condition_generate(generator, depth - 1);
	}
	buffer_add_byte(&generator->text, ')');
	return negated ? ~(any | all) : any | all;
}
