// SPDX-License-Identifier: GPL-2.0-or-later
/* What the libFuzzer targets share. */
#pragma once

#include <sys/mman.h>

#include "base/file.h"
#include "model/event.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size_bytes, size_t max_bytes, unsigned seed);
size_t LLVMFuzzerMutate(u8 *data, size_t size_bytes, size_t max_bytes);

static inline void require(bool truth)
{
	if (!truth)
		abort();
}

/* A descriptor at the start of a file with these contents. */
static inline int memory_file(const void *data, size_t size_bytes)
{
	int fd = memfd_create("input", 0);

	require(fd >= 0 && fd_write_all(fd, data, size_bytes) && !lseek(fd, 0, SEEK_SET));
	return fd;
}
