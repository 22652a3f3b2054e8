// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder tells the source `files`. */
#pragma once

#include "model/event.h"

#define FILES_SYSCALL_NUMBERS 512

/* Where a system call says what it works on. The descriptor is the first argument. */
enum file_shape {
	SHAPE_NONE, /* it is not one of ours */
	SHAPE_DESCRIPTOR,
	SHAPE_POSITIONED, /* with an offset as the fourth, where -1 is the file's position */
	SHAPE_PATH_FIRST,
	SHAPE_PATH_SECOND,
	SHAPE_NO_FILE,
	SHAPE_SPLICE, /* descriptor and offset's address, of the source and then of the destination
		       */
	SHAPE_SENDFILE, /* the destination, the source, and the address of the source's offset */
	SHAPE_AIO_SUBMIT,
	SHAPE_AIO_COLLECT,
};

struct file_syscall {
	u8 op; /* enum file_op */
	u8 shape;
	u8 api; /* enum file_api */
};

enum file_abi {
	FILES_ABI_NATIVE,
	FILES_ABI_32_BIT,
	FILES_ABI_COUNT,
};

struct files_settings {
	u64 threshold_ns;
	struct file_syscall syscalls[FILES_ABI_COUNT * FILES_SYSCALL_NUMBERS];
};
