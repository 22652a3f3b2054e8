// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Allocation and scope guards. Every size that comes from a file is bounded before it gets here,
 * so running out of memory is the one failure that ends the program on the spot.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/compiler.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void *xmalloc(size_t size_bytes) NEVER_NULL;
void *xcalloc(size_t count, size_t size_bytes) NEVER_NULL;
void *xrealloc(void *old, size_t size_bytes) NEVER_NULL;
void *xmemdup(const void *data, size_t size_bytes) NEVER_NULL;
char *xstrdup(const char *string) NEVER_NULL;
char *xstrndup(const char *string, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;

/* Each program defines the status with which it exits when memory runs out. */
extern const int out_of_memory_status;
/* For what a library has allocated: NULL ends the program in the same way. */
void *xchecked(void *memory);

static inline void guard_free(void *slot)
{
	free(*(void **)slot);
}

static inline void guard_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void guard_fclose(FILE **file)
{
	if (*file)
		fclose(*file);
}

/* Never mix these with goto: gcc accepts a jump over a guard. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(guard_free)
#define AUTO_CLOSE AUTO(guard_close)
#define AUTO_FCLOSE AUTO(guard_fclose)

/* Moves a value out of its guard. */
#define TAKE_LEAVING(variable, empty) \
	({ \
		__typeof__(variable) taken_ = (variable); \
		(variable) = (empty); \
		taken_; \
	})
#define TAKE(pointer) TAKE_LEAVING(pointer, NULL)
#define TAKE_FD(fd) TAKE_LEAVING(fd, -1)
