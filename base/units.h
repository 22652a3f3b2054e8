// SPDX-License-Identifier: GPL-2.0-or-later
/* Times, sizes and counts, as people type and read them. Sizes are binary. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define PS_PER_NS 1000
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* "500ms", "1.5s", "10 ms", "1m30s". Any time but zero needs a unit. Failures are ERR_USAGE. */
bool duration_parse(const char *text, uint64_t *out_ns, struct error *err);

/* "4096", "4k", "4 KiB", "1.5M". */
bool size_parse(const char *text, uint64_t *out_bytes, struct error *err);

/* A whole decimal number. */
bool count_parse(const char *text, uint64_t *out, struct error *err);

/* Returned by value, so that `duration_format(ns).text` can be an argument of printf. */
struct quantity {
	char text[32];
};

struct quantity duration_format(uint64_t ns); /* "812 ns", "1.25 ms": three digits */
struct quantity size_format(uint64_t bytes); /* "512 B", "4 KiB", "1.50 MiB" */
struct quantity count_format(uint64_t count); /* "1,234,567" */

/* CLOCK_MONOTONIC, the clock of every event. */
uint64_t clock_now_ns(void);
/* Adds @shift_ns to that from now on, to undo a time namespace. */
void clock_shift(int64_t shift_ns);

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + MIN(b, UINT64_MAX - a);
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
