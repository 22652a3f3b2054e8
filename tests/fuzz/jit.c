// SPDX-License-Identifier: GPL-2.0-or-later
/* Perf maps and jitdump files, each in two parts as it grows. */
#include "symbols/perf_map.h"
#include "tests/fuzz/fuzz.h"

static void names_check(struct perf_map *map)
{
	for (size_t i = 0; i < MIN(map->entries.count, 64); i++) {
		const struct perf_map_entry *entry = &map->entries.items[i];
		const char *name = perf_map_name(map, entry->start);

		require(!name || strlen(name) < map->names.count);
	}
	perf_map_release(map);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	struct perf_map map = { 0 }, dump = { 0 };
	u64 taken = perf_map_add(&map, (const char *)data, size_bytes / 2);

	require(taken <= size_bytes / 2);
	perf_map_add(&map, (const char *)data + taken, size_bytes - taken);
	names_check(&map);
	taken = perf_map_add_dump(&dump, data, size_bytes / 2, true);
	if (taken < size_bytes)
		perf_map_add_dump(&dump, data + taken, size_bytes - taken, !taken);
	names_check(&dump);
	return 0;
}
