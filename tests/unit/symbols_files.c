// SPDX-License-Identifier: GPL-2.0-or-later
/* The test program's own file is the sample: the compiler and linker know the truth about it. */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/debug_files.h"
#include "symbols/debug_info.h"
#include "symbols/perf_map.h"
#include "symbols/plt.h"
#include "symbols/symtab.h"
#include "symbols/unwind.h"
#include "tests/harness/unit.h"

__asm__(".pushsection .text\n"
	".type sized_sample, %function\n"
	".globl __sized_alias\n"
	".type __sized_alias, %function\n"
	".globl sized_sample\n"
	"sized_sample: __sized_alias: .fill 8, 1, 0\n"
	"label_inside: .fill 8, 1, 0\n"
	".size sized_sample, 16\n"
	".size __sized_alias, 16\n"
	".fill 16, 1, 0\n"

	"unsized_sample: .fill 16, 1, 0\n"
	".type last_sample, %function\n"
	"last_sample: .fill 16, 1, 0\n"
	".size last_sample, 16\n"
	".popsection");

static void expect_name(const struct symtab *table, u64 address, const char *name)
{
	AUTO_FREE char *found = symtab_name(table, address);

	ck_assert_pstr_eq(found, name);
}

TEST(a_symbol_names_only_what_it_covers)
{
	AUTO_CLOSE int fd = open("/proc/self/exe", O_RDONLY);
	AUTO(elf_file_release) struct elf_file file;
	AUTO(symtab_release) struct symtab table;
	u64 start;

	ck_assert(elf_file_init(&file, fd));
	symtab_load(&table, &file);
	ck_assert(symtab_find_address(&file, "sized_sample", &start));
	expect_name(&table, start, "sized_sample");
	expect_name(&table, start + 15, "sized_sample");
	expect_name(&table, start + 16, NULL);
	expect_name(&table, start + 47, "unsized_sample");
	expect_name(&table, start + 48, "last_sample");
	expect_name(&table, 0, NULL);
}

/* Returns how many addresses had a name. */
static unsigned read_everything(int fd)
{
	AUTO(elf_file_release) struct elf_file file;
	AUTO(symtab_release) struct symtab table = { 0 };
	AUTO(unwind_table_release) struct unwind_table unwind = { 0 };
	AUTO(debug_info_release) struct debug_info info = { 0 };
	struct source_place places[INLINE_MAX_DEPTH];
	const u8 memory[256] = { 1, 2, 3 };
	unsigned named = 0;
	u64 address;

	if (!elf_file_init(&file, fd))
		return 0;
	symtab_load(&table, &file);
	symtab_follow_jumps(&table);
	unwind_table_load(&unwind, &file, &(struct elf_file){});
	debug_info_load(&info, &file);
	for (u64 offset = 0; offset < 0x3000; offset += 61) {
		if (!elf_file_address(&file, offset, &address))
			continue;

		AUTO_FREE char *name = symtab_name(&table, address);
		AUTO_FREE char *stub = plt_name(&file, address);
		AUTO_FREE struct unwind_rule *rule = unwind_rule_at(&unwind, address);

		unwind_step(rule, &(struct unwind_state){ .memory = memory,
							  .memory_bytes = sizeof(memory) });
		debug_info_places(&info, address, places);
		named += name || stub;
	}
	return named;
}

TEST_WITHIN(a_malformed_file_costs_only_its_names, 300)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *path =
		xasprintf("%.*s/workloads/shapes", (int)(strrchr(self, '/') - self), self);
	AUTO_CLOSE int original = open(path, O_RDONLY);
	AUTO_CLOSE int fd = memfd_create("sample", 0);
	AUTO_BUFFER struct buffer bytes = { 0 };
	u64 random = 1;

	ck_assert_msg(fd_read_all(original, &bytes), "cannot read %s: run make workloads", path);

	unsigned named = read_everything(original), survivors = 0;

	ck_assert_uint_gt(named, 10);
	for (int round = 0; round < 1500; round++) {
		bool written = pwrite(fd, bytes.items, bytes.count, 0) > 0;

		/* The headers, at both ends, are where most can go wrong. */
		for (int i = 0; i < 1 + round % 40; i++) {
			random = hash_mix(random, (u64)round);

			u64 near = (random >> 16) % 2500;
			u64 places[] = { near, bytes.count - 1 - near,
					 (random >> 16) % bytes.count };

			written &= pwrite(fd, &random, 1, (off_t)places[round % 3]) == 1;
		}
		if (!written || (round % 50 == 0 && ftruncate(fd, (off_t)(random % bytes.count))))
			ck_abort_msg("cannot write the sample");
		survivors += read_everything(fd) > 0;
	}
	ck_assert_uint_gt(survivors, 100);
}

TEST(a_build_id_cannot_be_a_path)
{
	ck_assert(build_id_is_valid("0123abcd"));
	ck_assert(!build_id_is_valid("../../etc"));
	ck_assert(!build_id_is_valid("ab"));
	ck_assert(!build_id_is_valid(""));
}

TEST(a_perf_map_follows_its_latest_whole_line)
{
	static const char text[] = "1000 100 first one\n"
				   "nonsense\n"
				   "\n"
				   "0x000000000001ff00 0x0000000000000200 across regions\r\n"
				   "1080 10 moved in\n"
				   "2000 10\n"
				   "ffffffffffffffff 10 wraps\n"
				   "3000 10 half writ";
	AUTO(perf_map_release) struct perf_map map = { 0 };

	ck_assert_uint_eq(perf_map_add(&map, text, strlen(text)),
			  strlen(text) - strlen("3000 10 half writ"));
	ck_assert_pstr_eq(perf_map_name(&map, 0x1000), "first one");
	ck_assert_pstr_eq(perf_map_name(&map, 0x1085), "moved in");
	ck_assert_pstr_eq(perf_map_name(&map, 0x10ff), "first one");
	ck_assert_pstr_eq(perf_map_name(&map, 0x1100), NULL);
	ck_assert_pstr_eq(perf_map_name(&map, 0x200ff), "across regions");
	ck_assert_pstr_eq(perf_map_name(&map, 0x2000), NULL);
	ck_assert_pstr_eq(perf_map_name(&map, 0x3000), NULL);
	ck_assert_pstr_eq(perf_map_name(&map, 4), NULL);
}
