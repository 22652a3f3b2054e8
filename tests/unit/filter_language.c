// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"
#include "base/units.h"
#include "tests/unit/filters/fixture.h"

/* Among others, it lacks delay, partition and waker. */
static const struct plain_span span = {
	.has_number = FIELD_BIT(duration) | FIELD_BIT(time) | FIELD_BIT(pid) | FIELD_BIT(cpu) |
		      FIELD_BIT(sector) | FIELD_BIT(bytes) | 1ULL << FIELD_errno | FIELD_BIT(ret) |
		      FIELD_BIT(partial),
	.numbers = { [FIELD_duration] = 12 * NS_PER_MS,
		     [FIELD_time] = 2 * NS_PER_S,
		     [FIELD_pid] = 42,
		     [FIELD_cpu] = 3,
		     [FIELD_sector] = 63,
		     [FIELD_bytes] = 128 * KIB,
		     [FIELD_errno] = 2,
		     [FIELD_ret] = -2 },
	.texts = { [FIELD_kind] = "lock",
		   [FIELD_name] = "openat",
		   [FIELD_syscall] = "openat",
		   [FIELD_comm] = "postgres: w\u00e9",
		   [FIELD_op] = "write",
		   [FIELD_device] = "dm-0",
		   [FIELD_path] = "/etc/ssl/a\"b",
		   [FIELD_cgroup] = "/user.slice/a\\x2db",
		   [FIELD_reason] = "lock",
		   [FIELD_lock] = "inode",
		   [FIELD_function] = "time",
		   [FIELD_daddr] = "127.0.0.1",
		   [FIELD_args] = "\xff\n" },
	.frames = { "schedule", "ext4_sync_file", "main" },
};

static void assert_verdict(const char *text, bool expected)
{
	struct error err = { 0 };
	AUTO_FILTER struct filter *filter = filter_from(text, EVERY_KIND, &err);

	ck_assert_msg(filter, "%s", err.text);
	ck_assert_msg(plain_span_matches(filter, &span) == expected, "%.200s is not %d", text,
		      expected);
}

#define ASSERT_ALL(expected, ...) \
	for (const char *const *text = (const char *const[]){ __VA_ARGS__, NULL }; *text; text++) \
	assert_verdict(*text, expected)

TEST(the_whole_language_at_a_glance)
{
	ASSERT_ALL(true, "comm ~ \"postgres*\" && duration > 10ms",
		   "op == write and sector % 8 != 0 and device in (vda, nvme0n1, dm-0)",
		   "name =~ \"^open\" && path ~ \"/etc/*\" && errno == ENOENT",
		   "stack has \"ext4_*\" && !(cgroup ~ \"/system.slice/*\")",
		   "bytes >= 128k || (time > 1.5s && cpu in (0..3))");
}

TEST(numbers_have_units_and_names)
{
	ASSERT_ALL(true, "duration == 12 ms", "duration == 12000\u00b5s", "duration_ns == 12000000",
		   "duration_ns == 12ms", "duration > 0", "time < 1m", "bytes < 1m", "pid == 0x2A",
		   "bytes == 0.125MiB", "ret == -ENOENT", "errno == 'ENOENT'",
		   "ret == 0xfffffffffffffffe", "errno in (EAGAIN, ENOENT)", "ret in -5..-1",
		   "duration in (10ms..1s)", "!partial", "partial == false",
		   "bytes * 1s / duration > 10M", "sector & 7 == 7", "42 == pid",
		   "1 + 2 * 3 - 4 - 1 == 2", "-7 / 2 == -3", "-7 % 2 == -1", "pid not in (1, 2,)");
}

TEST(a_bare_word_is_text_where_it_cannot_be_a_field)
{
	ASSERT_ALL(true, "kind == lock", "reason == lock", "function == time", "name == syscall",
		   "name != 'syscall'", "path ~ /etc/*", "daddr == 127.0.0.1",
		   "kind in (cpu, lock)", "'write' == op", "(device==dm-0)AND NOT(comm==7z)",
		   "stack has main");
}

TEST(text_is_matched_by_characters)
{
	ASSERT_ALL(true, "comm ~ '*w?'", "comm =~ 'w.$'", "comm =~ 'w\u00e9+$'", "comm ~ '*w[!a]'",
		   "path == \"/etc/ssl/a\\\"b\"", "cgroup == '/user.slice/a\\x2db'",
		   "cgroup ~ '*a\\x2d*'", "args == '\\xff\\n'", "device =~ '^\\w+-\\d$'");
	ASSERT_ALL(false, "comm ~ '*w?\?'", "comm ~ postgres", "comm == 'postgres*'",
		   "stack has ext4");
}

TEST(any_comparison_with_an_absent_value_is_false)
{
	ASSERT_ALL(false, "delay == 0", "delay != 0", "delay < 1s", "delay >= 1s", "delay * 0 == 0",
		   "delay not in (1s)", "partition != vda1", "partition not in (vda1)",
		   "waker ~ '*'", "comm != waker", "waker_stack has '*'", "pid / 0 == 0",
		   "pid % 0 != 0", "pid + 9223372036854775807 < 0", "pid * 0x4000000000000000 != 1",
		   "0x8000000000000000 / -1 != 0", "-0x8000000000000000 != 0");
	ASSERT_ALL(true, "!(delay == 0)", "not waker ~ '*'", "0x8000000000000000 % -1 == 0");
}

static void assert_mistake(const char *text, struct kinds kinds, const char *message)
{
	struct error err = { 0 };
	AUTO_FILTER struct filter *filter = filter_from(text, kinds, &err);

	ck_assert_msg(!filter, "%.200s was accepted", text);
	ck_assert_int_eq(err.kind, ERR_USAGE);
	ck_assert_contains(err.text, message);
}

TEST(a_mistake_gets_a_suggestion)
{
	static const char *const rows[][2] = {
		{ "duartion > 10ms", "did you mean duration?" },
		{ "duraton_ns > 5", "did you mean duration?" },
		{ "latency > 1ms", "did you mean duration?" },
		{ "PID == 1", "did you mean pid?" },
		{ "devcie == dm-0", "did you mean device?" },
		{ "errno == ENOEN", "did you mean ENOENT" },
		{ "duration > 10", "10 needs a unit" },
		{ "duration > 1.5", "as in 1.5s" },
		{ "duration in (1..5ms)", "1 needs a unit" },
		{ "duration > 10k", "is a time and 10k is not" },
		{ "bytes > 10ms", "is a time and bytes is not" },
		{ "duration > 10xs", "times end in" },
		{ "duration > 1,5ms", "a decimal point is '.'" },
		{ "pid = 1", "write == to compare" },
		{ "pid == '1'", "write 1 without the quotes" },
		{ "pid == 'bash'", "text cannot be compared with a number" },
		{ "comm == 5", "write \"5\"" },
		{ "comm > 5", "comm is text" },
		{ "pid ~ '1*'", "no pattern matches" },
		{ "comm == \u201cbash\u201d", "typographic quote" },
		{ "comm == \"bash\u201d", "end it with a straight \"" },
		{ "device == vda1", "write partition == vda1" },
		{ "device in (vda, nvme0n1p2)", "write partition == nvme0n1p2" },
		{ "device == /dev/vda", "without /dev/: vda" },
		{ "comm == systemd-journald", "write \"systemd-journal\"" },
		{ "op == wirte", "did you mean write?" },
		{ "kind == zebra", "it is one of cpu, oncpu" },
		{ "comm == post*", "write comm ~ \"post*\"" },
		{ "stack ~ 'a*'", "write stack has" },
		{ "cpu in (0-3)", "as in 0..3" },
		{ "cpu in (3..0)", "write 0..3" },
		{ "cpu in (pid)", "only constants" },
		{ "pid in (1,000)", "separators" },
		{ "1 < pid < 5", "cannot be chained" },
		{ "pid == 1 & cpu == 2", "join them with &&" },
		{ "pid == 1 | cpu == 2", "write ||" },
		{ "pid == 1 || 2", "not a condition" },
		{ "'pid == 1'", "remove the quotes" },
		{ "ret == ENOENT", "write -ENOENT" },
		{ "errno == -2", "never negative" },
		{ "pid == 9223372036854775808", "64 signed bits" },
		{ "(pid == 1", "ends too soon" },
		{ "name =~ '*open'", "use ~ for a glob" },
		{ "name =~ '(a)\\1'", "not supported" },
		{ "name =~ '((a{255}){255}){255}'", "too large" },
		{ "name ~ '[a'", "never closed" },
		{ " # nothing", "is empty" },
		{ "@absent.filter", "No such file" },
		{ "@/dev/zero", "longer than 64 KiB" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_mistake(rows[i][0], EVERY_KIND, rows[i][1]);
	assert_mistake("sector > 0", kinds_named("cpu,call"),
		       "spans of kind cpu or call have no sector; it is a field of io");
}

TEST(the_caret_is_under_the_place)
{
	assert_mistake("comm == '\u00e9\x1b' &&\tpdi == 1", EVERY_KIND,
		       "\n    comm == '\u00e9?' && pdi == 1\n                    ^~~");
	assert_mistake("pid == 1 &&\r\ncpu == # which?\r\n", EVERY_KIND,
		       "\n    cpu == # which?\n          ^");
}

static char *repeated(const char *before, size_t count, const char *middle, const char *after)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < count; i++)
		buffer_add_string(&text, before);
	buffer_add_string(&text, middle);
	for (size_t i = 0; i < count; i++)
		buffer_add_string(&text, after);
	return buffer_string(&text);
}

static void assert_limit(const char *before, size_t most, const char *middle, const char *after,
			 const char *message)
{
	AUTO_FREE char *fits = repeated(before, most, middle, after);
	AUTO_FREE char *exceeds = repeated(before, most + 1, middle, after);

	assert_verdict(fits, true);
	assert_mistake(exceeds, EVERY_KIND, message);
}

TEST(limits_are_exact)
{
	assert_limit("(", 200, "pid == 42", ")", "200 levels");
	assert_limit("!", 200, "pid == 42", "", "200 levels");
	assert_limit("-", 200, "pid == 42", "", "200 levels");
	assert_limit("cpu==9||pid>0&&(", 200, "pid == 42", ")", "200 levels");
	assert_limit(" ", 65536 - 9, "pid == 42", "", "64 KiB");
	assert_limit("pid==1||", 8191, "pid==42", "", "64 KiB");
	assert_limit("0+", 999, "pid == 42", "", "1000 operations");
}

TEST(several_filters_must_all_hold)
{
	const char *texts[] = { "pid==42 or cpu  in(1,2..3) # either", "not op==read" };
	struct error err;
	AUTO_FILTER struct filter *filter =
		filter_new(&(struct strings){ texts, 2 }, EVERY_KIND, &err);
	AUTO_FREE char *printed = filter_print(filter);
	struct plain_span reading = span;

	reading.texts[FIELD_op] = "read";
	ck_assert(plain_span_matches(filter, &span) && !plain_span_matches(filter, &reading));
	ck_assert_str_eq(printed, "(pid == 42 || cpu in (1, 2..3)) && !(op == read)");
	const struct field_set read = filter_fields(filter);

	ck_assert_mem_eq(&read, &FIELD_SET(HAS(pid), HAS(cpu), HAS(op)), sizeof(read));
}

TEST(every_field_of_the_table_can_be_tested)
{
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const struct field_info *info = schema_field(NULL, field);
		const char *test = info->type == VALUE_STACK  ? "has x"
				   : info->type == VALUE_TEXT ? "~ x"
							      : "== 0";
		AUTO_FREE char *text = xasprintf("%s %s && false", info->name, test);

		assert_verdict(text, false);
	}
}
