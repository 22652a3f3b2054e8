// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A hash table from a 64-bit key to a non-NULL pointer. All zeros is an empty one. It owns
 * nothing. For larger keys, use their hash as the key, with map_find() and map_add().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

struct map_slot {
	uint64_t key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t count, capacity; /* the capacity is zero or a power of two */
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ (hash >> 29);
}

uint64_t hash_bytes(const void *data, size_t size_bytes);

/* A number whose low bits all depend on @key. */
static inline size_t hash_spread(uint64_t key)
{
	return (size_t)((hash_mix(0, key) * 0xbf58476d1ce4e5b9ULL) >> 32);
}

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return hash_spread(key) & (map->capacity - 1);
}

/* The value under @key for which @matches(value, wanted) holds, or NULL. */
static inline void *map_find(const struct map *map, uint64_t key,
			     bool (*matches)(const void *value, const void *wanted),
			     const void *wanted)
{
	if (!map->count)
		return NULL;
	for (size_t i = map_home(map, key);; i = (i + 1) & (map->capacity - 1)) {
		const struct map_slot *slot = &map->slots[i];

		if (!slot->value ||
		    (slot->key == key && (!matches || matches(slot->value, wanted))))
			return slot->value;
	}
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map_find(map, key, NULL, NULL);
}

/* Makes room for @count entries in all. */
void map_reserve(struct map *map, size_t count);

/* Adds an entry without looking for another of the same key. */
void map_add(struct map *map, uint64_t key, void *value);

/* Removes the entry of @key that holds @value, or any value if NULL. Returns that value. */
void *map_remove(struct map *map, uint64_t key, const void *value);

void map_release(struct map *map);

/* The same, after free() of every value. */
void map_release_values(struct map *map);

/* Visits each used slot, in no useful order. The map must not change meanwhile. */
#define map_each(map, slot) \
	for (struct map_slot *slot = map_next(map, 0); slot; \
	     slot = map_next(map, (size_t)(slot - (map)->slots) + 1))

struct map_slot *map_next(const struct map *map, size_t from);
