// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/perf_map.h"
#include "base/cursor.h"

#include <ctype.h>

#define REGION_SHIFT 16
#define CODE_MAX_BYTES (16U << 20)

/* As in the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#define DUMP_MAGIC 0x4a695444
#define DUMP_RECORD_HEAD_BYTES 16
#define DUMP_CODE_LOAD 0
#define DUMP_CODE_MOVE 1

struct region {
	VEC_MEMBERS(u32);
};

/* Reads a number and the blanks after it. The line's newline stops every scan. */
static bool read_hex(const char **at, u64 *value)
{
	char *end;

	if (!isxdigit((unsigned char)**at))
		return false;
	*value = strtoull(*at, &end, 16);
	*at = end + strspn(end, " \t");
	return *at > end;
}

static void add_to_region(struct perf_map *map, u64 key, u32 entry)
{
	struct region *region = map_get(&map->regions, key);

	if (!region) {
		region = xcalloc(1, sizeof(*region));
		map_add(&map->regions, key, region);
		map->memory_bytes += 8 * sizeof(*region);
	}
	vec_push(region, entry);
	map->memory_bytes += sizeof(entry);
}

static void add_entry(struct perf_map *map, u64 start, u64 size_bytes, const char *at,
		      const char *end)
{
	if (at >= end || !size_bytes || size_bytes > CODE_MAX_BYTES || start + size_bytes < start)
		return;
	for (u64 key = start >> REGION_SHIFT; key <= (start + size_bytes - 1) >> REGION_SHIFT;
	     key++)
		add_to_region(map, key, (u32)map->entries.count);
	vec_push(&map->entries,
		 (struct perf_map_entry){ start, (u32)size_bytes, (u32)map->names.count });
	buffer_add(&map->names, at, (size_t)(end - at));
	buffer_add_byte(&map->names, 0);
	map->memory_bytes += sizeof(struct perf_map_entry) + (size_t)(end - at) + 1;
}

static void add_line(struct perf_map *map, const char *at, const char *end)
{
	u64 start, size_bytes;

	if (read_hex(&at, &start) && read_hex(&at, &size_bytes))
		add_entry(map, start, size_bytes, at, end - (end[-1] == '\r'));
}

/* @body follows the record's head, and may be cut short. Returns whether it was enough. */
static bool add_record(struct perf_map *map, u64 type, struct cursor body)
{
	if (type != DUMP_CODE_LOAD && type != DUMP_CODE_MOVE)
		return true;
	cursor_take(&body, 2 * sizeof(u32) + sizeof(u64));

	const u64 first = cursor_fixed(&body, 8), second = cursor_fixed(&body, 8),
		  third = cursor_fixed(&body, 8);
	const char *end = body.failed ? NULL : memchr(body.at, 0, cursor_left(&body));

	if (type == DUMP_CODE_LOAD && end)
		add_entry(map, first, second, (const char *)body.at, end);
	if (type == DUMP_CODE_LOAD || body.failed)
		return end;

	AUTO_FREE char *name = xstrdup(perf_map_name(map, first) ?: "");

	add_entry(map, second, third, name, name + strlen(name));
	return true;
}

u64 perf_map_add_dump(struct perf_map *map, const u8 *bytes, size_t size_bytes, bool is_start)
{
	struct cursor header = cursor_over(bytes, size_bytes);
	u64 done = 0;

	if (is_start && cursor_fixed(&header, 4) != DUMP_MAGIC)
		return 0;
	if (is_start)
		done = cursor_fixed(&header, 8) >> 32;
	while (done + DUMP_RECORD_HEAD_BYTES <= size_bytes) {
		struct cursor rest = cursor_over(bytes + done, size_bytes - done);
		const u64 type = cursor_fixed(&rest, 4), length = cursor_fixed(&rest, 4);

		cursor_fixed(&rest, 8);
		if (length < DUMP_RECORD_HEAD_BYTES)
			break;
		if (!add_record(map, type,
				cursor_take(&rest, MIN(length - DUMP_RECORD_HEAD_BYTES,
						       cursor_left(&rest)))) &&
		    done + length > size_bytes)
			break;
		done += length;
	}
	return done;
}

size_t perf_map_add(struct perf_map *map, const char *text, size_t length)
{
	size_t done = 0;

	for (const char *end; done < length && (end = memchr(text + done, '\n', length - done));) {
		add_line(map, text + done, end);
		done = (size_t)(end - text) + 1;
	}
	return done;
}

const char *perf_map_name(const struct perf_map *map, u64 address)
{
	const struct region *region = map_get(&map->regions, address >> REGION_SHIFT);

	for (size_t i = region ? region->count : 0; i--;) {
		const struct perf_map_entry *entry = &map->entries.items[region->items[i]];

		if (address - entry->start < entry->size_bytes)
			return (const char *)map->names.items + entry->name;
	}
	return NULL;
}

void perf_map_release(struct perf_map *map)
{
	map_each(&map->regions, slot)
		vec_release((struct region *)slot->value);
	map_release_values(&map->regions);
	vec_release(&map->entries);
	vec_release(&map->names);
	map->memory_bytes = 0;
}
