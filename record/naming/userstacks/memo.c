// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/memo.h"

#include <string.h>

#include "base/alloc.h"
#include "record/namer/protocol.h"

#define WORDS_MAX 256

struct memo_word {
	u64 offset, value;
};

struct memo_entry {
	u64 space_version, address, program_counter, stack_pointer, frame_pointer, link;
	u64 flags; /* enum trail_flag */
	u32 word_count, frame_count;
	struct frame **frames; /* held; in the same block */
	struct memo_word words[];
};

static struct memo_entry **set_of(struct memo *memo, const struct copied_stack *stack)
{
	const u64 *registers = stack->copy->registers;

	return memo->sets[hash_mix(hash_mix(stack->space_version, registers[REGISTER_PC]),
				   registers[REGISTER_SP]) %
			  MEMO_SETS];
}

static bool word_read(const struct copied_stack *stack, u64 offset, u64 *value)
{
	if (offset > stack->memory_bytes || stack->memory_bytes - offset < sizeof(*value))
		return false;
	memcpy(value, stack->copy->memory + offset, sizeof(*value));
	return true;
}

static bool entry_fits(const struct memo_entry *entry, const struct copied_stack *stack)
{
	const u64 *registers = stack->copy->registers;
	u64 value;

	if (!entry || entry->space_version != stack->space_version ||
	    entry->address != stack->copy->address ||
	    entry->program_counter != registers[REGISTER_PC] ||
	    entry->stack_pointer != registers[REGISTER_SP] ||
	    (entry->flags & TRAIL_READS_FRAME_POINTER &&
	     entry->frame_pointer != registers[REGISTER_FP]) ||
	    (entry->flags & TRAIL_READS_LINK && entry->link != registers[REGISTER_LINK]))
		return false;
	for (u32 i = 0; i < entry->word_count; i++)
		if (!word_read(stack, entry->words[i].offset, &value) ||
		    value != entry->words[i].value)
			return false;
	return true;
}

static void entry_promote(struct memo_entry **set, size_t way, struct memo_entry *entry)
{
	memmove((void *)(set + 1), (void *)set, way * sizeof(struct memo_entry *));
	set[0] = entry;
}

u32 memo_find(struct memo *memo, const struct copied_stack *stack, struct frame *const **frames)
{
	struct memo_entry **set = set_of(memo, stack);

	for (size_t way = 0; way < MEMO_WAYS; way++) {
		if (!entry_fits(set[way], stack))
			continue;
		entry_promote(set, way, set[way]);
		*frames = set[0]->frames;
		return set[0]->frame_count;
	}
	return 0;
}

static void entry_free(struct memo_entry *entry)
{
	for (u32 i = 0; entry && i < entry->frame_count; i++)
		name_drop(entry->frames[i]);
	free(entry);
}

void memo_add(struct memo *memo, const struct copied_stack *stack, struct cursor *trail,
	      struct frame *const *frames, u32 count)
{
	const u64 *registers = stack->copy->registers, flags = cursor_varint(trail);
	const u32 word_count = (u32)cursor_bounded(trail, WORDS_MAX);
	AUTO_FREE struct memo_entry *entry =
		xmalloc(sizeof(*entry) + word_count * sizeof(*entry->words) +
			count * sizeof(struct frame *));
	struct memo_entry **set = set_of(memo, stack);
	bool is_good = count && count <= WORDS_MAX;

	*entry = (struct memo_entry){ stack->space_version,
				      stack->copy->address,
				      registers[REGISTER_PC],
				      registers[REGISTER_SP],
				      registers[REGISTER_FP],
				      registers[REGISTER_LINK],
				      flags,
				      word_count,
				      count,
				      (struct frame **)(entry->words + word_count) };
	for (u32 i = 0; i < word_count; i++) {
		entry->words[i].offset = cursor_varint(trail);
		is_good &= word_read(stack, entry->words[i].offset, &entry->words[i].value);
	}
	if (!is_good || trail->failed)
		return;
	for (u32 i = 0; i < count; i++)
		entry->frames[i] = name_hold(frames[i]);
	entry_free(set[MEMO_WAYS - 1]);
	entry_promote(set, MEMO_WAYS - 1, TAKE(entry));
}

void memo_release(struct memo *memo)
{
	for (size_t set = 0; set < MEMO_SETS; set++)
		for (size_t way = 0; way < MEMO_WAYS; way++)
			entry_free(TAKE(memo->sets[set][way]));
}
