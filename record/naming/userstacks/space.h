// SPDX-License-Identifier: GPL-2.0-or-later
/* The executable mappings of a process. A child shares its parent's until either changes. */
#pragma once

#include "record/naming/userstacks/changes.h"

/* NULL is an empty space. */
struct space {
	VEC_MEMBERS(struct mapping); /* in order, without overlaps */
	size_t room_before; /* unused items before the first, since new mappings mostly go there */
	u64 references;
	u64 version; /* no other space, nor this one before or after a change, has it */
};

struct space *space_hold(struct space *space);
void space_drop(struct space *space, struct files *files);

/* Replaces whatever @added overlaps, and takes over its reference. */
void space_map(struct space **slot, struct files *files, const struct mapping *added);
void space_unmap(struct space **slot, struct files *files, u64 start, u64 end);

/* The index of the first mapping that ends after @address. */
static inline size_t space_search(const struct space *space, u64 address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (space->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline const struct mapping *space_find(const struct space *space, u64 address)
{
	size_t at = space ? space_search(space, address) : 0;

	if (!space || at == space->count || space->items[at].start > address)
		return NULL;
	return &space->items[at];
}

/* The mappings in @text, which is /proc/PID/maps as it was at @time_ns. It changes @text. */
struct space *space_parse(char *text, struct files *files, u64 time_ns);
