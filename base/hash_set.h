// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A set of items that hold their own hash, in half the memory of a struct map. An item is given by
 * the address of that hash, which must not change. All zeros is an empty set. It owns nothing.
 */
#pragma once

#include "base/map.h"

struct hash_set {
	uint64_t **slots;
	size_t count, capacity; /* the capacity is zero or a power of two */
};

/* The item with @hash for which @matches(item, wanted) holds, or NULL. */
static inline uint64_t *hash_set_find(const struct hash_set *set, uint64_t hash,
				      bool (*matches)(const uint64_t *item, const void *wanted),
				      const void *wanted)
{
	if (!set->count)
		return NULL;
	for (size_t at = hash_spread(hash);; at++) {
		uint64_t *item = set->slots[at & (set->capacity - 1)];

		if (!item || (*item == hash && matches(item, wanted)))
			return item;
	}
}

/* Without looking for an equal one. */
void hash_set_add(struct hash_set *set, uint64_t *item);

/* @item must be in the set. */
void hash_set_remove(struct hash_set *set, const uint64_t *item);

void hash_set_release(struct hash_set *set);
