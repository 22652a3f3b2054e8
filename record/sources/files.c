// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/syscall.h>

#include "bpf/wire/files.h"
#include "record/sources/recording.h"

#ifdef __x86_64__
#define OR_32_BIT_PROGRAMS "the AIO of 32-bit programs, "
#else
#define OR_32_BIT_PROGRAMS "32-bit programs, "
#endif

struct files_source {
	u64 threshold_ns;
};

static const struct option_spec files_options[] = {
	{ "file-min", 0, "TIME", "record file operations, but only those that take TIME or more",
	  INTO_AS(option_duration, struct files_source, threshold_ns) },
	{ 0 },
};

/* No header gives the 32-bit numbers to a 64-bit program. An ABI never changes them. */
static const struct {
	int number, i386_number;
	struct file_syscall call;
} syscalls[] = {
	{ SYS_read, 3, { FILE_READ, SHAPE_DESCRIPTOR } },
	{ SYS_readv, 145, { FILE_READ, SHAPE_DESCRIPTOR } },
	{ SYS_pread64, 180, { FILE_READ, SHAPE_POSITIONED } },
	{ SYS_preadv, 333, { FILE_READ, SHAPE_POSITIONED } },
	{ SYS_preadv2, 378, { FILE_READ, SHAPE_POSITIONED } },
	{ SYS_write, 4, { FILE_WRITE, SHAPE_DESCRIPTOR } },
	{ SYS_writev, 146, { FILE_WRITE, SHAPE_DESCRIPTOR } },
	{ SYS_pwrite64, 181, { FILE_WRITE, SHAPE_POSITIONED } },
	{ SYS_pwritev, 334, { FILE_WRITE, SHAPE_POSITIONED } },
	{ SYS_pwritev2, 379, { FILE_WRITE, SHAPE_POSITIONED } },
#ifdef SYS_open
	{ SYS_open, 5, { FILE_OPEN, SHAPE_PATH_FIRST } },
	{ SYS_creat, 8, { FILE_OPEN, SHAPE_PATH_FIRST } },
#endif
	{ SYS_openat, 295, { FILE_OPEN, SHAPE_PATH_SECOND } },
	{ SYS_openat2, 437, { FILE_OPEN, SHAPE_PATH_SECOND } },
	{ SYS_fsync, 118, { FILE_SYNC, SHAPE_DESCRIPTOR } },
	{ SYS_fdatasync, 148, { FILE_SYNC, SHAPE_DESCRIPTOR } },
	{ SYS_sync_file_range, 314, { FILE_SYNC, SHAPE_DESCRIPTOR } },
	{ SYS_syncfs, 344, { FILE_SYNC, SHAPE_DESCRIPTOR } },
	{ SYS_msync, 144, { FILE_SYNC, SHAPE_NO_FILE } },
	{ SYS_sync, 36, { FILE_SYNC, SHAPE_NO_FILE } },
	{ SYS_splice, 313, { FILE_COPY, SHAPE_SPLICE, API_SPLICE } },
	{ SYS_copy_file_range, 377, { FILE_COPY, SHAPE_SPLICE, API_COPY_FILE_RANGE } },
	{ SYS_sendfile, 239, { FILE_COPY, SHAPE_SENDFILE, API_SENDFILE } },
	{ SYS_io_submit, 0, { .shape = SHAPE_AIO_SUBMIT } },
	{ SYS_io_getevents, 0, { .shape = SHAPE_AIO_COLLECT } },
	{ SYS_io_pgetevents, 0, { .shape = SHAPE_AIO_COLLECT } },
};

static bool files_implied(const void *self)
{
	return ((const struct files_source *)self)->threshold_ns;
}

static bool files_prepare(void *self, struct recording *recording, struct error *err UNUSED)
{
	sources_find(&recording->sources, SOURCE_files)->threshold_ns =
		((const struct files_source *)self)->threshold_ns;
	recording_cover(
		recording, SOURCE_files,
		"it cannot see mapped files, io_uring's opens and splices, " OR_32_BIT_PROGRAMS
		"or the kernel's own file I/O.");
	return true;
}

static bool files_configure(void *self, struct recording *recording, struct error *err UNUSED)
{
	struct files_settings settings = { ((const struct files_source *)self)->threshold_ns };

	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++) {
		settings.syscalls[syscalls[i].number] = syscalls[i].call;
#ifdef __x86_64__
		if (syscalls[i].i386_number)
			settings.syscalls[FILES_SYSCALL_NUMBERS + syscalls[i].i386_number] =
				syscalls[i].call;
#endif
	}
	loader_set(&recording->loader, "files_settings", &settings, sizeof(settings));
	return true;
}

static char *files_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k file --by op,path", capture);
}

const struct source files_source = {
	.id = SOURCE_files,
	.options = files_options,
	.state_bytes = sizeof(struct files_source),
	.implied = files_implied,
	.prepare = files_prepare,
	.configure = files_configure,
	.suggest = files_suggest,
};
