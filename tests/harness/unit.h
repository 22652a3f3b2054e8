// SPDX-License-Identifier: GPL-2.0-or-later
/* Unit tests register themselves; each file under tests/unit is one suite of check. */
#pragma once

/* check has a macro of the same name as base/error.h's. */
#pragma push_macro("fail")
#undef fail
#include <check.h>
#pragma pop_macro("fail")
#include <stdbool.h>
#include <string.h>

#include "base/compiler.h"
#include "tests/harness/registry.h"

struct unit_test {
	const TTest *const *test;
	unsigned limit_s;
};

#define TEST_WITHIN(name, seconds) \
	static void name##_body(void); \
	START_TEST(name##_test) \
	{ \
		name##_body(); \
	} \
	END_TEST \
	static const struct unit_test name##_entry = { &name##_test, seconds }; \
	REGISTER(unit_tests, name##_entry); \
	static void name##_body(void)

/* TEST(name) { ck_assert(...); } runs in a process of its own. */
#define TEST(name) TEST_WITHIN(name, 60)

#define ck_assert_contains(text, part) \
	do { \
		const char *text_ = (text), *part_ = (part); \
		ck_assert_msg(strstr(text_, part_), "\"%s\" lacks \"%s\"", text_, part_); \
	} while (0)
