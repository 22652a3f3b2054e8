// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <regex.h>

#include "tests/unit/filters/generate.h"

#define SEEDS 10000

static struct filter *filter_or_abort(const char *text)
{
	struct error err;
	struct filter *filter = filter_from(text, EVERY_KIND, &err);

	if (!filter)
		ck_abort_msg("%s", err.text);
	return filter;
}

static u32 verdicts(struct filter *filter, const struct generator *generator)
{
	u32 holds = 0;

	for (size_t i = 0; i < SAMPLE_SPANS; i++)
		holds |= (u32)plain_span_matches(filter, &generator->spans[i]) << i;
	return holds;
}

TEST(the_evaluator_agrees_with_a_naive_one)
{
	unsigned mixed = 0;

	for (unsigned seed = 0; seed < SEEDS; seed++) {
		AUTO(generator_release) struct generator generator;

		generator_init(&generator, seed);

		u32 expected = condition_generate(&generator, seed % 4);
		const char *text = buffer_string(&generator.text);
		AUTO_FILTER struct filter *filter = filter_or_abort(text);

		if (verdicts(filter, &generator) != expected)
			ck_abort_msg("seed %u: %.1000s", seed, text);
		mixed += expected && ~expected;
	}
	ck_assert_uint_gt(mixed, SEEDS / 2);
}

TEST(what_is_printed_parses_to_the_same_filter)
{
	unsigned rewritten = 0;

	for (unsigned seed = SEEDS; seed < 2 * SEEDS; seed++) {
		AUTO(generator_release) struct generator generator;

		generator_init(&generator, seed);

		u32 expected = condition_generate(&generator, seed % 4);
		AUTO_FILTER struct filter *first = filter_or_abort(buffer_string(&generator.text));
		AUTO_FREE char *printed = filter_print(first);
		AUTO_FILTER struct filter *second = filter_or_abort(printed);
		AUTO_FREE char *reprinted = filter_print(second);

		if (strcmp(printed, reprinted) != 0 || verdicts(second, &generator) != expected)
			ck_abort_msg("seed %u: %.900s became %.900s", seed, printed, reprinted);
		rewritten += strcmp(printed, buffer_string(&generator.text)) != 0;
	}
	ck_assert_uint_gt(rewritten, SEEDS / 2);
}

static void text_generate(u64 *seed, char *text, size_t length, const char *letters)
{
	for (size_t i = 0; i < length; i++)
		text[i] = letters[random_below(seed, strlen(letters))];
	text[length] = 0;
}

/* Compares @count random texts of fewer than @limit bytes; returns how many matched. */
static unsigned libc_compare(u64 *seed, const char *pattern, bool is_glob, unsigned count,
			     size_t limit)
{
	AUTO_FREE char *source = xasprintf("comm %s '%s'", is_glob ? "~" : "=~", pattern);
	AUTO_FILTER struct filter *filter = filter_or_abort(source);
	AUTO_FREE char *text = xmalloc(limit);
	struct plain_span span = { .texts[FIELD_comm] = text };
	unsigned matched = 0;
	regex_t regex;

	if (regcomp(&regex, is_glob ? "" : pattern, REG_EXTENDED | REG_NOSUB))
		ck_abort_msg("libc refuses %s", pattern);
	while (count--) {
		text_generate(seed, text, random_below(seed, limit), "aaabbc.*");

		bool expected =
			is_glob ? !fnmatch(pattern, text, 0) : !regexec(&regex, text, 0, NULL, 0);

		if (plain_span_matches(filter, &span) != expected)
			ck_abort_msg("%s on '%s' is not %d", source, text, expected);
		matched += expected;
	}
	regfree(&regex);
	return matched;
}

TEST(patterns_agree_with_libc)
{
	unsigned matched = 0;
	u64 seed = 1;

	for (unsigned i = 0; i < 4000; i++) {
		AUTO_BUFFER struct buffer pattern = { 0 };

		if (i % 2) {
			glob_generate(&seed, &pattern);
		} else {
			buffer_add_string(&pattern, i & 2 ? "^" : "");
			regex_generate(&seed, 2, &pattern);
			buffer_add_string(&pattern, i & 4 ? "$" : "");
		}
		matched += libc_compare(&seed, buffer_string(&pattern), i % 2, 25, 8);
	}
	ck_assert(matched > 10000 && matched < 90000);
}

TEST(a_pattern_with_a_million_states_still_matches)
{
	u64 seed = 1;

	ck_assert_uint_gt(libc_compare(&seed, "*a????????????????????", true, 1000, 100), 100);
}

/* Mostly for the sanitizers: whatever is typed is accepted or explained. */
TEST(damaged_filters_are_explained)
{
	static const char noise[] = "()[]{}\\'\"!=~<>&|*?+-.,# \n0x9me\xe2\x80\x9c\xc2\xff";
	unsigned refused = 0;

	for (unsigned seed = 0; seed < SEEDS; seed++) {
		AUTO(generator_release) struct generator generator;
		struct buffer *text = &generator.text;
		struct error err = { 0 };

		generator_init(&generator, seed);
		condition_generate(&generator, 1);
		for (unsigned i = 0; i <= seed % 3; i++) {
			size_t at = random_below(&generator.seed, text->count);

			text->items[at] = (uint8_t)RANDOM_OF(&generator.seed, noise);
		}

		AUTO_FILTER struct filter *filter =
			filter_from(buffer_string(text), EVERY_KIND, &err);

		if (filter)
			verdicts(filter, &generator);
		else if (!strchr(err.text, '^') && !strstr(err.text, "is empty"))
			ck_abort_msg("seed %u: %s", seed, err.text);
		refused += !filter;
	}
	ck_assert_uint_gt(refused, SEEDS / 2);
}
