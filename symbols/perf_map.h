// SPDX-License-Identifier: GPL-2.0-or-later
/* The names that a JIT compiler lists in perf-PID.map: "START SIZE NAME", in hexadecimal. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "model/event.h"

#define PERF_MAP_FORMAT "perf-%u.map"

struct perf_map_entry {
	u64 start;
	u32 size_bytes;
	u32 name; /* an offset into `names` */
};

/* All zeros is an empty map. */
struct perf_map {
	VEC(struct perf_map_entry) entries;
	struct buffer names;
	struct map regions; /* the entries that touch each region of addresses, oldest first */
	size_t memory_bytes;
};

/*
 * Adds the whole lines of @text, and returns how many bytes they took. Lines that make no sense are
 * skipped. Code is moved and its memory reused, so a later line overrides an earlier one.
 */
size_t perf_map_add(struct perf_map *map, const char *text, size_t length);

/*
 * The same for the whole records of a jitdump file, whose header starts @bytes if @is_start. A
 * record that is cut short is taken once its name is there, so the result can exceed @size_bytes.
 */
u64 perf_map_add_dump(struct perf_map *map, const u8 *bytes, size_t size_bytes, bool is_start);

/* Valid until the map next changes. NULL where no line covers @address. */
const char *perf_map_name(const struct perf_map *map, u64 address);

void perf_map_release(struct perf_map *map);
