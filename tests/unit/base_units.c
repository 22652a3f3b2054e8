// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/units.h"
#include "tests/harness/unit.h"

struct spelling {
	const char *text;
	uint64_t value;
};

typedef bool quantity_parser(const char *text, uint64_t *out, struct error *err);

static void assert_parses(quantity_parser *parse, const struct spelling *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct error err = { 0 };
		uint64_t value;

		ck_assert_msg(parse(rows[i].text, &value, &err), "%s", err.text);
		ck_assert_uint_eq(value, rows[i].value);
	}
}

static void assert_refuses(quantity_parser *parse, const char *text, const char *message)
{
	struct error err = { 0 };
	uint64_t value;

	ck_assert_msg(!parse(text, &value, &err), "'%s' was accepted", text);
	ck_assert_int_eq(err.kind, ERR_USAGE);
	ck_assert_contains(err.text, message);
}

TEST(durations_parse_exactly)
{
	static const struct spelling rows[] = {
		{ "0", 0 },
		{ "1ns", 1 },
		{ "3\u00b5s", 3000 },
		{ "10 ms", 10000000 },
		{ "0.1s", 100000000 },
		{ ".5S", 500000000 },
		{ "1m30s", 90000000000 },
		{ "2h", 7200000000000 },
		{ "9223372036854775807ns", INT64_MAX },
	};

	assert_parses(duration_parse, rows, ARRAY_SIZE(rows));
}

TEST(bad_durations_are_refused)
{
	static const char *const texts[] = {
		"",
		"ms",
		"-1s",
		"1x",
		"0.1ns",
		"1..5s",
		"1.2.3s",
		"1e3s",
		"1,5s",
		"9223372036854775808ns",
		"99999999999999999999h",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_refuses(duration_parse, texts[i], texts[i]);
	assert_refuses(duration_parse, "10", "needs a unit");
	assert_refuses(duration_parse, "1m30", "needs a unit");
	assert_refuses(duration_parse, "0 5s", "0 5s");
}

TEST(sizes_are_binary)
{
	static const struct spelling rows[] = {
		{ "512", 512 },	     { "4k", 4096 },	    { "4 KiB", 4096 },
		{ "1.5M", 1572864 }, { "2gb", 2ULL << 30 }, { "1T", 1ULL << 40 },
	};

	assert_parses(size_parse, rows, ARRAY_SIZE(rows));
	assert_refuses(size_parse, "1.5", "not a size");
	assert_refuses(size_parse, "4k4", "not a size");
	assert_refuses(size_parse, "8388608T", "not a size");
}

TEST(counts_are_whole_and_bounded)
{
	static const struct spelling rows[] = { { "007", 7 },
						{ "18446744073709551615", UINT64_MAX } };

	assert_parses(count_parse, rows, ARRAY_SIZE(rows));
	assert_refuses(count_parse, "18446744073709551616", "too large");
	assert_refuses(count_parse, "", "whole number");
	assert_refuses(count_parse, "-1", "whole number");
	assert_refuses(count_parse, "1.0", "whole number");
}

static void assert_formats(struct quantity (*format)(uint64_t), uint64_t value, const char *text)
{
	struct quantity formatted = format(value);

	ck_assert_str_eq(formatted.text, text);
}

TEST(quantities_print_with_three_digits)
{
	assert_formats(duration_format, 0, "0 ns");
	assert_formats(duration_format, 999, "999 ns");
	assert_formats(duration_format, 1000, "1.00 us");
	assert_formats(duration_format, 9996, "10.0 us");
	assert_formats(duration_format, 999499, "999 us");
	assert_formats(duration_format, 999500, "1.00 ms");
	assert_formats(duration_format, 7200 * NS_PER_S, "7200 s");
	assert_formats(size_format, 512, "512 B");
	assert_formats(size_format, 4096, "4 KiB");
	assert_formats(size_format, 1572864, "1.50 MiB");
	assert_formats(count_format, 999, "999");
	assert_formats(count_format, UINT64_MAX, "18,446,744,073,709,551,615");
}
