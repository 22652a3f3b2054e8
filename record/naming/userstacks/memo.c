// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/memo.h"

#include <string.h>

#include "base/alloc.h"

#define FRAMES_MAX 256

static struct memo_entry **set_of(struct memo *memo, const struct copied_stack *stack)
{
	const u64 *registers = stack->copy->registers;

	return memo->sets[hash_mix(hash_mix(stack->space_version, registers[REGISTER_PC]),
				   registers[REGISTER_SP]) %
			  MEMO_SETS];
}

static void entry_promote(struct memo_entry **set, size_t way, struct memo_entry *entry)
{
	memmove((void *)(set + 1), (void *)set, way * sizeof(struct memo_entry *));
	set[0] = entry;
}

const struct memo_entry *memo_find(struct memo *memo, const struct copied_stack *stack)
{
	struct memo_entry **set = set_of(memo, stack);

	for (size_t way = 0; way < MEMO_WAYS && set[way]; way++) {
		if (set[way]->space_version != stack->space_version ||
		    !trail_fits(set[way]->trail, stack->copy, stack->memory_bytes))
			continue;
		entry_promote(set, way, set[way]);
		return set[0];
	}
	return NULL;
}

static void entry_free(struct memo_entry *entry)
{
	if (!entry)
		return;
	for (u32 i = 0; i < entry->count; i++)
		name_drop(entry->frames[i]);
	free(entry->trail);
	free(entry);
}

void memo_add(struct memo *memo, const struct copied_stack *stack, struct cursor *item,
	      struct frame *const *frames, u32 count)
{
	AUTO_FREE struct trail *trail = trail_read(item, stack->copy, stack->memory_bytes);

	if (!trail || !count || count > FRAMES_MAX)
		return;

	struct memo_entry *entry = xmalloc(sizeof(*entry) + count * sizeof(struct frame *));
	struct memo_entry **set = set_of(memo, stack);

	*entry = (struct memo_entry){ stack->space_version, TAKE(trail), count };
	for (u32 i = 0; i < count; i++)
		entry->frames[i] = name_hold(frames[i]);
	entry_free(set[MEMO_WAYS - 1]);
	entry_promote(set, MEMO_WAYS - 1, entry);
}

void memo_release(struct memo *memo)
{
	for (size_t set = 0; set < MEMO_SETS; set++)
		for (size_t way = 0; way < MEMO_WAYS; way++)
			entry_free(TAKE(memo->sets[set][way]));
}
