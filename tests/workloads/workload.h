// SPDX-License-Identifier: GPL-2.0-or-later
/* Workloads link with libc alone, so that their stacks and system calls are all their own. */
#pragma once

#include <err.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Ends the program if a call returns a negative number, and otherwise yields that number. */
#define MUST(call) must_succeed((long)(call), #call)

static inline long must_succeed(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static inline uint64_t number_argument(const char *text)
{
	char *end;
	uint64_t number = strtoull(text, &end, 10);

	if (*text < '0' || *text > '9' || *end)
		errx(2, "'%s' is not a whole number", text);
	return number;
}

static inline uint64_t monotonic_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static inline void sleep_ms(uint64_t duration_ms)
{
	struct timespec left = { (time_t)(duration_ms / 1000),
				 (long)(duration_ms % 1000) * 1000000 };

	while (nanosleep(&left, &left) && errno == EINTR)
		continue;
}
