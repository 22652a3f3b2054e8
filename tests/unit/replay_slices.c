// SPDX-License-Identifier: GPL-2.0-or-later
/* That the slices of a plain capture fit together, so that no thread's work is thrown away. */
#include <sys/mman.h>

#include "format/writer.h"
#include "replay/slice.h"
#include "tests/harness/unit.h"

#define CALLS 5000

/* A thread's calls, with a segment's edge inside many of them. */
static int capture_make(void)
{
	int fd = memfd_create("capture", MFD_CLOEXEC);
	struct writer *writer = writer_new(&(struct writer_options){
		.sink = { writer_sink_fd, &fd }, .chunk_events = 25, .segment_events = 75 });
	struct error err;

	writer_add(writer, MAKE_EVENT(task, 1, 0, 1, .pid = 1, .tid = 1));
	for (u64 call = 1; call <= CALLS; call++) {
		writer_add(writer, MAKE_EVENT(syscall_enter, 10 * call, 0, 1, .call = call % 4));
		writer_add(writer, MAKE_EVENT(syscall_exit, 10 * call + 3, 0, 1, .ret = 0));
	}
	ck_assert(writer_finish(writer, 10ULL * CALLS + 10, &err));
	writer_free(writer);
	return fd;
}

static void span_add(void *total, const struct span *span)
{
	total_add(total, span);
}

TEST(every_slice_is_sound_and_fits_the_last)
{
	const int fd = capture_make();
	AUTO_VEC struct slices slices = slices_plan(fd, 4);
	struct total total = { 0 };
	u64 digest = 0;

	ck_assert_uint_ge(slices.count, 8);
	vec_each(&slices, slice) {
		AUTO(tables_release) struct replay_tables tables = { 0 };
		const struct replay_request request = { .kinds = kinds_of(KIND_OF(syscall)),
							.fields = FIELD_SET(HAS(name), HAS(tid)),
							.to_ns = UINT64_MAX,
							.consumer = { &total, span_add },
							.stopped = &(bool){ false } };
		struct slice_result result = { 0 };
		struct error err;

		ck_assert(request_can_be_sliced(&request));
		ck_assert(slice_replay(&tables, &request, fd, &(struct capture){ 0 }, slice,
				       &result, &err));
		ck_assert(result.is_sound);
		ck_assert_uint_eq(result.opening_digest, digest);
		digest = result.closing_digest;
		journal_release(&result.journal);
	}
	ck_assert_uint_eq(total.count, CALLS);
	ck_assert_uint_eq(total.amount, 3ULL * CALLS);
	close(fd);
}

TEST(a_file_that_is_cut_has_no_slices)
{
	const int fd = capture_make();

	ck_assert_int_eq(ftruncate(fd, lseek(fd, 0, SEEK_END) - 1), 0);

	AUTO_VEC struct slices slices = slices_plan(fd, 4);

	ck_assert_uint_eq(slices.count, 0);
	close(fd);
}
