// SPDX-License-Identifier: GPL-2.0-or-later
/* A breadth-first search through the kernel's direct calls, for functions worth a probe. */
#pragma once

#include "record/sources/calls/catalog.h"

struct sighting {
	const struct kernel_symbol *symbol;
	u32 level;
};

/* Start with { catalog, max_level }. */
struct search {
	const struct catalog *catalog;
	u32 max_level;
	struct map seen; /* by address */
	VEC(struct sighting) queue;
	size_t next;
};

/* Queues what @symbol calls. Functions that cannot be probed are looked through, and take no level.
 */
void search_beneath(struct search *search, const struct kernel_symbol *symbol, u32 level);

/* Queues @symbol itself, if it can be probed and has not been seen. */
void search_offer(struct search *search, const struct kernel_symbol *symbol, u32 level);

/* Makes the search pass over @symbol. */
void search_exclude(struct search *search, const struct kernel_symbol *symbol);

/* The next function, or false. With @descend, its own callees join the queue. */
bool search_next(struct search *search, bool descend, struct sighting *out);

void search_release(struct search *search);
