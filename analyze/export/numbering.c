// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/export/numbering.h"

#include "base/alloc.h"

struct numbered {
	void *name;
	u64 number;
};

u64 numbering_find(const struct numbering *numbering, const void *name)
{
	const struct numbered *entry = map_get(&numbering->numbers, (uintptr_t)name);

	return entry ? entry->number : 0;
}

u64 numbering_add(struct numbering *numbering, void *name)
{
	const struct numbered entry = { name_hold(name), numbering->numbers.count + 1 };

	map_add(&numbering->numbers, (uintptr_t)name, xmemdup(&entry, sizeof(entry)));
	return entry.number;
}

void numbering_release(struct numbering *numbering)
{
	map_each(&numbering->numbers, slot)
		name_drop(((struct numbered *)slot->value)->name);
	map_release_values(&numbering->numbers);
}
