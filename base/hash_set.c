// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/hash_set.h"

#include <string.h>

#include "base/alloc.h"

#define LEAST_CAPACITY 16

/* The slot that has @item, or with NULL the first free one. */
static size_t slot_find(const struct hash_set *set, uint64_t hash, const uint64_t *item)
{
	const size_t mask = set->capacity - 1;
	size_t at = hash_spread(hash) & mask;

	while (set->slots[at] != item)
		at = (at + 1) & mask;
	return at;
}

/* A fresh page that is read before it is written faults twice, and flushes every thread's TLB. */
static void set_grow(struct hash_set *set)
{
	AUTO_FREE uint64_t **old = set->slots;
	const size_t old_capacity =
		TAKE_LEAVING(set->capacity, MAX(2 * set->capacity, LEAST_CAPACITY));
	const size_t size_bytes = set->capacity * sizeof(uint64_t *);

	set->slots = memset(xmalloc(size_bytes), 0, size_bytes);
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i])
			set->slots[slot_find(set, *old[i], NULL)] = old[i];
}

void hash_set_add(struct hash_set *set, uint64_t *item)
{
	if (UNLIKELY(2 * set->count >= set->capacity))
		set_grow(set);
	set->slots[slot_find(set, *item, NULL)] = item;
	set->count++;
}

/* Those behind it move up, where a search would otherwise stop short of them. */
void hash_set_remove(struct hash_set *set, const uint64_t *item)
{
	const size_t mask = set->capacity - 1;
	size_t hole = slot_find(set, *item, item);

	for (size_t at = (hole + 1) & mask; set->slots[at]; at = (at + 1) & mask)
		if (((at - hash_spread(*set->slots[at])) & mask) >= ((at - hole) & mask))
			set->slots[TAKE_LEAVING(hole, at)] = set->slots[at];
	set->slots[hole] = NULL;
	set->count--;
}

void hash_set_release(struct hash_set *set)
{
	free((void *)set->slots);
	*set = (struct hash_set){ 0 };
}
