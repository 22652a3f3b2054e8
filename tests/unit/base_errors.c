// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/suggest.h"
#include "tests/harness/unit.h"

TEST(an_error_gathers_its_context)
{
	struct error err;

	errno = ENOENT;
	ck_assert(!fail_errno(&err, "cannot open %s", "x"));
	ck_assert_int_eq(errno, ENOENT);
	error_prepend(&err, "-o: ");
	error_append(&err, "; try %d", 2);
	ck_assert_str_eq(err.text, "-o: cannot open x: No such file or directory; try 2");
}

TEST(a_long_error_stays_in_bounds)
{
	struct error err;

	error_set(&err, ERR_USAGE, "%5000d", 1);
	error_append(&err, "more");
	error_prepend(&err, "first");
	ck_assert_uint_eq(strlen(err.text), sizeof(err.text) - 1);
	ck_assert_mem_eq(err.text, "first", 5);
}

static void assert_suggests(const char *wanted, const char *expected)
{
	static const char *const names[] = { "pid", "tid", "duration", "do_msgrcv", "pid", "comm" };
	struct suggestions near = { .wanted = wanted };
	struct error err = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		suggest_consider(&near, names[i]);
	ck_assert_int_eq(suggest_append(&near, &err), *expected != 0);
	ck_assert_str_eq(err.text, expected);
}

TEST(near_names_are_suggested_once_and_in_order)
{
	assert_suggests("duartion", "; did you mean duration?");
	assert_suggests("COMM", "; did you mean comm?");
	assert_suggests("msgrcv", "; did you mean do_msgrcv?");
	assert_suggests("uid", "; did you mean pid or tid?");
	assert_suggests("zebra", "");
	assert_suggests("", "");
}

TEST(files_are_read_and_written_whole)
{
	AUTO_CLOSE int fd = open("file7", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	AUTO_FREE char *text = xasprintf("%100000d\n", 1);

	ck_assert(fd_write_all(fd, text, strlen(text)));

	AUTO_FREE char *read_back = file_read_string("file%d", 7);

	unlink("file7");
	text[100000] = 0;
	ck_assert(read_back && !strcmp(read_back, text));
	ck_assert(!file_read_string("absent") && errno == ENOENT);
	ck_assert(!file_read_string(".") && errno == EISDIR);

	AUTO_CLOSE int full = open("/dev/full", O_WRONLY);

	ck_assert(!fd_write_all(full, "x", 1) && errno == ENOSPC);
}
