// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/options.h"
#include "tests/harness/unit.h"

struct settings {
	bool quiet;
	const char *output;
	uint64_t duration_ns;
	struct numbers pids;
};

static const struct option_spec specs[] = {
	{ "quiet", 'q', NULL, "say less", INTO(struct settings, quiet) },
	{ "output", 'o', "FILE", "write to FILE", INTO(struct settings, output) },
	{ "duration", 0, "TIME", "stop", INTO_AS(option_duration, struct settings, duration_ns) },
	{ "pid", 'p', "PIDS", "only these", INTO(struct settings, pids) },
	{ 0 },
};

struct parsed {
	struct settings settings;
	struct strings operands;
	struct error err;
};

static void parsed_release(struct parsed *parsed)
{
	vec_release(&parsed->settings.pids);
	vec_release(&parsed->operands);
}

static bool parse(struct parsed *parsed, enum operand_order order, char *const *argv)
{
	const struct option_group groups[] = { { NULL, NULL }, { specs, &parsed->settings } };

	return options_parse(groups, ARRAY_SIZE(groups), argv, order, &parsed->operands,
			     &parsed->err);
}

#define WORDS(...) ((char *[]){ __VA_ARGS__, NULL })

TEST(options_take_every_usual_spelling)
{
	AUTO(parsed_release) struct parsed parsed = { 0 };

	ck_assert(parse(
		&parsed, OPERANDS_ANYWHERE,
		WORDS("-", "-qox", "--duration=2ms", "--pid", "1,4-6", "-p", "9 8", "--", "-q")));
	ck_assert(parsed.settings.quiet);
	ck_assert_str_eq(parsed.settings.output, "x");
	ck_assert_uint_eq(parsed.settings.duration_ns, 2000000);
	ck_assert_uint_eq(parsed.settings.pids.count, 6);
	ck_assert(!memcmp(parsed.settings.pids.items, (uint64_t[]){ 1, 4, 5, 6, 9, 8 }, 48));
	ck_assert_uint_eq(parsed.operands.count, 2);
	ck_assert_str_eq(parsed.operands.items[1], "-q");
}

TEST(a_command_keeps_its_own_options)
{
	AUTO(parsed_release) struct parsed parsed = { 0 };

	ck_assert(parse(&parsed, OPERANDS_LAST, WORDS("ls", "-q", "--")));
	ck_assert(!parsed.settings.quiet);
	ck_assert_uint_eq(parsed.operands.count, 3);
}

static void assert_refused(char *word, const char *message)
{
	AUTO(parsed_release) struct parsed parsed = { 0 };

	ck_assert(!parse(&parsed, OPERANDS_ANYWHERE, WORDS(word)));
	ck_assert_int_eq(parsed.err.kind, ERR_USAGE);
	ck_assert_contains(parsed.err.text, message);
}

TEST(mistakes_name_the_option)
{
	assert_refused("--ouptut", "did you mean --output?");
	assert_refused("-z", "unknown option -z");
	assert_refused("-o", "-o needs a value");
	assert_refused("--output=", "--output: the value is empty");
	assert_refused("--quiet=1", "takes no value");
	assert_refused("--duration=0", "above zero");
	assert_refused("-p5-1", "backwards");
	assert_refused("-p0-18446744073709551615", "too long");
	assert_refused("-p,", "empty");
	assert_refused("-p-1", "whole number");
}

TEST(help_lines_up)
{
	AUTO_FREE char *text = NULL;
	size_t size_bytes;
	FILE *out = open_memstream(&text, &size_bytes);

	options_print(specs, out);
	fclose(out);
	ck_assert_contains(text, "  -o, --output FILE       write to FILE\n"
				 "      --duration TIME     stop\n");
}

TEST(lists_lose_blanks_and_empty_items)
{
	AUTO_LIST struct strings items = list_split(" a b ,,\tc, ");

	ck_assert_uint_eq(items.count, 2);
	ck_assert_str_eq(items.items[0], "a b");
	ck_assert_str_eq(items.items[1], "c");
}
