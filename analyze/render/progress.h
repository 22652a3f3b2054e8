// SPDX-License-Identifier: GPL-2.0-or-later
/* A line on the terminal that says how far reading has come, once that has taken a second. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
	unsigned passes;
	/* Private. */
	uint64_t next_ns; /* or UINT64_MAX */
	uint64_t size_bytes; /* 0 for a stream, which takes as long as its writer does */
	size_t index, count;
	bool shown;
};

void progress_init(struct progress *progress);

/* From now on, @fd is being read: capture number @index, from 0, of @count. */
void progress_open(struct progress *progress, int fd, size_t index, size_t count);
void progress_show(struct progress *progress, uint64_t read_bytes);
void progress_clear(struct progress *progress);

/* Clears the line for good. */
void progress_end(struct progress *progress);

/* Whether what is written to standard output may appear where the line is, as through a pager. */
bool progress_meets_stdout(void);
