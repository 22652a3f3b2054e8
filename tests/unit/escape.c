// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/escape.h"

#include "tests/harness/unit.h"

typedef void escaper(struct buffer *out, const char *bytes, size_t length);

static void expect(escaper *escape, const char *raw, const char *expected)
{
	AUTO_BUFFER struct buffer out = { 0 };

	escape(&out, raw, strlen(raw));
	ck_assert_str_eq(buffer_string(&out), expected);
}

TEST(text_keeps_valid_characters_and_escapes_the_rest)
{
	expect(escape_text, "caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80");
	expect(escape_text, "a\n\x1b[2J\x7f", "a\\x0a\\x1b[2J\\x7f");
	expect(escape_text, "\xff\xe2\x82", "\\xff\\xe2\\x82");
	expect(escape_text, "\xc0\xaf", "\\xc0\\xaf");
	expect(escape_text, "\xed\xa0\x80", "\\xed\\xa0\\x80");
	expect(escape_text, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80");
	expect(escape_text, "\xc2\x9b", "\\xc2\\x9b");
	expect(escape_text, "\xe2\x80\xa8", "\\xe2\\x80\\xa8");
}

TEST(json_strings_are_valid_and_keep_controls)
{
	expect(escape_json, "<&\"\\\n", "\"<&\\\"\\\\\\u000a\"");
	expect(escape_json, "\xff\xc3\xa9", "\"\\\\xff\xc3\xa9\"");
	expect(escape_json, "", "\"\"");
}

TEST(csv_cells_cannot_become_formulas_or_split)
{
	expect(escape_csv, "plain", "plain");
	expect(escape_csv, "=1+1", "'=1+1");
	expect(escape_csv, "-bash", "'-bash");
	expect(escape_csv, " @x", "\"' @x\"");
	expect(escape_csv, "\t=1", "\\x09=1");
	expect(escape_csv, "a;=b", "\"a;=b\"");
	expect(escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
	expect(escape_csv, "", "\"\"");
}

TEST(text_is_cut_between_characters)
{
	ck_assert_uint_eq(text_width("a\xc3\xa9z", 4), 3);
	ck_assert_uint_eq(text_fitting("a\xc3\xa9z", 4, 2), 3);
}
