// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/map.h"

#include <string.h>

#include "base/alloc.h"

uint64_t hash_bytes(const void *data, size_t size_bytes)
{
	const uint8_t *at = data;
	uint64_t hash = hash_mix(0, size_bytes), word;

	for (; size_bytes >= sizeof(word); at += sizeof(word), size_bytes -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	for (word = 0; size_bytes--;)
		word = word << 8 | at[size_bytes];
	return hash_mix(hash, word);
}

static void place(struct map *map, struct map_slot entry)
{
	size_t i = map_home(map, entry.key);

	while (map->slots[i].value)
		i = (i + 1) & (map->capacity - 1);
	map->slots[i] = entry;
}

void map_reserve(struct map *map, size_t count)
{
	struct map old = *map;

	if (count * 2 <= map->capacity)
		return;
	for (map->capacity = 8; map->capacity < count * 2;)
		map->capacity *= 2;
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	map_each(&old, slot)
		place(map, *slot);
	free(old.slots);
}

void map_add(struct map *map, uint64_t key, void *value)
{
	map_reserve(map, map->count + 1);
	place(map, (struct map_slot){ key, value });
	map->count++;
}

void *map_remove(struct map *map, uint64_t key, const void *value)
{
	if (!map->count)
		return NULL;
	struct map_slot *slots = map->slots;
	size_t mask = map->capacity - 1, hole = map_home(map, key);

	while (slots[hole].value &&
	       (slots[hole].key != key || (value && slots[hole].value != value)))
		hole = (hole + 1) & mask;
	void *removed = slots[hole].value;

	if (!removed)
		return NULL;
	/* Pull later entries back over the hole, so that no tombstones are needed. */
	for (size_t i = (hole + 1) & mask; slots[i].value; i = (i + 1) & mask) {
		if (((i - map_home(map, slots[i].key)) & mask) >= ((i - hole) & mask)) {
			slots[hole] = slots[i];
			hole = i;
		}
	}
	slots[hole].value = NULL;
	map->count--;
	return removed;
}

struct map_slot *map_next(const struct map *map, size_t from)
{
	for (; from < map->capacity; from++)
		if (map->slots[from].value)
			return &map->slots[from];
	return NULL;
}

void map_release(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

void map_release_values(struct map *map)
{
	map_each(map, slot)
		free(slot->value);
	map_release(map);
}
