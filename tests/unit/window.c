// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/window.h"

#include <stdlib.h>
#include <time.h>

#include "base/units.h"
#include "tests/harness/unit.h"

/* 2025-03-01T23:59:00Z, which is 01:59 on the next day two hours to the east. */
#define START_NS (UINT64_C(1740873540) * NS_PER_S)

static void expect(const char *text, u64 from_ms, u64 to_ms)
{
	struct window window;
	struct error err = { 0 };
	u64 from_ns, to_ns;

	setenv("TZ", "EAST-2", 1);
	tzset();
	ck_assert_msg(option_window(text, &window, &err), "%s", err.text);
	window_resolve(&window, &(struct wall_clock){ .start_ns = START_NS }, &from_ns, &to_ns);
	ck_assert_uint_eq(from_ns, from_ms * NS_PER_MS);
	ck_assert_uint_eq(to_ns, to_ms == UINT64_MAX ? to_ms : to_ms * NS_PER_MS);
}

TEST(relative_times_may_be_open_at_either_end)
{
	expect("1s,2.5s", 1000, 2500);
	expect(" 10 ms , 1m", 10, 60000);
	expect(",500ms", 0, 500);
	expect("10s,", 10000, UINT64_MAX);
}

TEST(wall_clock_times_are_local_unless_they_name_a_zone)
{
	expect("01:59:01.25,02:00", 1250, 60000);
	expect("23:59:30Z,00:00:30Z", 30000, 90000);
	expect("2025-03-02T01:59:10,2025-03-02 02:00:00", 10000, 60000);
	expect("2025-03-01T18:59:05-05:00,@1740873550.5", 5000, 10500);
	expect("01:00,01:59:02", 0, 2000);
	expect("1s,01:59:02", 1000, 2000);
	expect("2025-03-01,2025-03-02", 0, 0);
}

TEST(what_is_no_window_is_a_usage_error)
{
	static const char *const bad[] = { "1s",     "1,2",	   "2s,1s",    "1s,1s",
					   "25:00,", "-1s,2s",	   "1s,2s,3s", "2025-02-30,",
					   "@x,",    "12:00 noon," };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct window window;
		struct error err = { 0 };

		ck_assert_msg(!option_window(bad[i], &window, &err), "%s was taken", bad[i]);
		ck_assert_int_eq(err.kind, ERR_USAGE);
	}
}
