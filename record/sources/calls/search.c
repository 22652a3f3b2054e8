// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/search.h"

#include "record/sources/calls/deny.h"

/* A static call's trampoline, and a notrace wrapper behind it. */
#define LOOK_THROUGH_MAX 2

static bool first_sight(struct search *search, const struct kernel_symbol *symbol)
{
	if (map_get(&search->seen, symbol->address))
		return false;
	map_add(&search->seen, symbol->address, (void *)symbol);
	return true;
}

void search_exclude(struct search *search, const struct kernel_symbol *symbol)
{
	first_sight(search, symbol);
}

static void callees_visit(struct search *search, const struct kernel_symbol *symbol, u32 level,
			  unsigned looked_through)
{
	AUTO_VEC struct symbol_list callees = { 0 };

	if (level >= search->max_level || is_dead_end(symbol->name))
		return;
	catalog_callees(search->catalog, symbol, BRANCH_CALL | BRANCH_JUMP, &callees);
	vec_each(&callees, slot) {
		const struct kernel_symbol *callee = *slot;

		if (!first_sight(search, callee))
			continue;
		if (!catalog_refusal(search->catalog, callee))
			vec_push(&search->queue,
				 (struct sighting){ callee,
						    level + !strstr(callee->name, ".part") });
		else if (looked_through < LOOK_THROUGH_MAX && !deny_reason(callee->name))
			callees_visit(search, callee, level, looked_through + 1);
	}
}

void search_beneath(struct search *search, const struct kernel_symbol *symbol, u32 level)
{
	callees_visit(search, symbol, level, 0);
}

void search_offer(struct search *search, const struct kernel_symbol *symbol, u32 level)
{
	if (level <= search->max_level && !map_get(&search->seen, symbol->address) &&
	    !catalog_refusal(search->catalog, symbol) && first_sight(search, symbol))
		vec_push(&search->queue, (struct sighting){ symbol, level });
}

bool search_next(struct search *search, bool descend, struct sighting *out)
{
	if (search->next == search->queue.count)
		return false;
	*out = search->queue.items[search->next++];
	if (descend)
		search_beneath(search, out->symbol, out->level);
	return true;
}

void search_release(struct search *search)
{
	map_release(&search->seen);
	vec_release(&search->queue);
}
