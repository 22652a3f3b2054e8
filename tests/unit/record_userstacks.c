// SPDX-License-Identifier: GPL-2.0-or-later
#include <semaphore.h>

#include "record/naming/userstacks/space.h"
#include "tests/harness/unit.h"

static void expect_offset(const struct space *space, u64 address, u64 offset)
{
	const struct mapping *mapping = space_find(space, address);

	ck_assert_ptr_nonnull(mapping);
	ck_assert_uint_eq(address - mapping->start + mapping->offset, offset);
}

TEST(a_mapping_replaces_what_it_overlaps_and_only_in_its_process)
{
	char text[] = "1000-5000 r-xp 00020000 fe:01 77   /bin/with space (deleted)\n"
		      "5000-6000 rw-p 00024000 fe:01 77   /bin/with space (deleted)\n"
		      "7000-8000 r-xp 00000000 00:00 0    [vdso]\n"
		      "9000-a000 rwxp 00000000 00:00 0\n";
	struct files files;

	files_init(&files);

	struct space *parent = space_parse(text, &files, 1), *child = space_hold(parent);

	space_map(&child, &files, &(struct mapping){ 0x2000, 0x3000 });
	ck_assert_str_eq(space_find(parent, 0x1000)->file->path, "/bin/with space");
	ck_assert_ptr_null(space_find(parent, 0x5000));
	ck_assert_int_eq(space_find(parent, 0x7000)->kind, MAPPING_VDSO);
	ck_assert_int_eq(space_find(parent, 0x9fff)->kind, MAPPING_ANONYMOUS);
	expect_offset(parent, 0x2000, 0x21000);
	expect_offset(child, 0x1fff, 0x20fff);
	ck_assert_int_eq(space_find(child, 0x2000)->kind, MAPPING_MOVED);
	expect_offset(child, 0x2000, 0x21000);
	expect_offset(child, 0x3000, 0x22000);

	space_drop(parent, &files);
	space_drop(child, &files);
	files_sweep(&files, UINT64_MAX, NULL, NULL);
	ck_assert_uint_eq(files.table.count, 0);
	files_release(&files);
}

TEST(mappings_at_both_ends_and_between_equal_a_table_of_pages)
{
	enum {
		PAGES = 600,
		PAGE_BYTES = 4096
	};
	u64 offsets[PAGES] = { 0 }, seed = 1;
	struct space *space = NULL;
	struct files files;

	files_init(&files);
	for (u64 round = 1; round <= 3000; round++) {
		seed = hash_mix(seed, round);

		const u64 first = round < PAGES / 2 ? PAGES / 2 - round : seed % PAGES;
		const u64 end = MIN(first + 1 + (round < PAGES / 2 ? 0 : (seed >> 32) % 5), PAGES);
		const bool unmaps = round % 4 == 0;

		if (unmaps)
			space_unmap(&space, &files, first * PAGE_BYTES, end * PAGE_BYTES);
		else
			space_map(&space, &files,
				  &(struct mapping){ first * PAGE_BYTES, end * PAGE_BYTES,
						     .offset = round << 32 });
		for (u64 page = first; page < end; page++)
			offsets[page] = unmaps ? 0 : (round << 32) + (page - first) * PAGE_BYTES;
		for (u64 page = 0; round % 100 == 0 && page < PAGES; page++)
			if (offsets[page])
				expect_offset(space, page * PAGE_BYTES, offsets[page]);
			else
				ck_assert_ptr_null(space_find(space, page * PAGE_BYTES));
	}
	space_drop(space, &files);
	files_release(&files);
}

struct gate {
	sem_t open, discarded;
};

static void pass_gate(void *job)
{
	sem_wait(&((struct gate *)job)->open);
}

static void discard_gate(void *job)
{
	sem_post(&((struct gate *)job)->discarded);
}

TEST(a_timed_job_that_hangs_is_left_behind)
{
	struct timed_jobs timed_jobs = { 0 };
	struct gate shut, open;

	sem_init(&shut.open, 0, 0);
	sem_init(&shut.discarded, 0, 0);
	sem_init(&open.open, 0, 1);
	ck_assert(!timed_job_run(&timed_jobs, pass_gate, discard_gate, &shut));
	ck_assert(timed_job_run(&timed_jobs, pass_gate, discard_gate, &open));

	sem_post(&shut.open);
	sem_wait(&shut.discarded);
	while (timed_jobs_are_stuck(&timed_jobs))
		usleep(1000);
	timed_jobs_release(&timed_jobs);
}
