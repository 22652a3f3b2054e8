// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/sorter.h"

#include "tests/harness/unit.h"

#define LINES 5000

static char *sorted_lines(bool descending, size_t limit, size_t memory_bytes)
{
	struct sorter *sorter = sorter_new(descending, limit, memory_bytes);
	struct error err;
	char *text;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	for (int i = 0; i < LINES; i++) {
		AUTO_BUFFER struct buffer line = { 0 };
		s64 key = i * 7919 % 101 - 50;

		/* One line is longer than the buffer through which runs are read. */
		buffer_printf(&line, "%d %d%*s\n", (int)key, i, i == 77 ? 100000 : 0, "");
		if (!sorter_add(sorter, value_if(i != 1, FORM_INT, (u64)key), &line, &err))
			ck_abort_msg("%s", err.text);
	}
	ck_assert(sorter_write(sorter, out, &err));
	fclose(out);
	sorter_free(sorter);
	return text;
}

TEST(lines_come_in_order_with_ties_as_they_came_and_absent_keys_last)
{
	AUTO_FREE char *text = sorted_lines(false, SIZE_MAX, SIZE_MAX);
	long last_key = -51, last_index = 0, count = 0;

	for (char *at = text; *at; at = strchr(at, '\n') + 1) {
		long key = strtol(at, &at, 10), index = strtol(at, &at, 10);

		if (++count == LINES)
			ck_assert_int_eq(index, 1);
		else if (key < last_key || (key == last_key && index < last_index))
			ck_abort_msg("line %ld is out of order", count);
		last_key = key;
		last_index = index;
	}
	ck_assert_int_eq(count, LINES);
}

TEST(sorting_through_a_file_gives_the_same_lines)
{
	for (int variant = 0; variant < 4; variant++) {
		size_t limit = variant & 2 ? 30 : SIZE_MAX;
		AUTO_FREE char *in_memory = sorted_lines(variant & 1, limit, SIZE_MAX);
		AUTO_FREE char *spilled = sorted_lines(variant & 1, limit, 4096);

		ck_assert(!strcmp(in_memory, spilled));
	}
}
