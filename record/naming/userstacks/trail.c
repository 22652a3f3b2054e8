// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/trail.h"

#include <string.h>

#include "base/alloc.h"
#include "record/namer/protocol.h"

#define WORDS_MAX 256

static bool word_read(const struct user_copy *copy, size_t memory_bytes, u64 offset, u64 *value)
{
	if (offset > memory_bytes || memory_bytes - offset < sizeof(*value))
		return false;
	memcpy(value, copy->memory + offset, sizeof(*value));
	return true;
}

struct trail *trail_read(struct cursor *item, const struct user_copy *copy, size_t memory_bytes)
{
	const u64 *registers = copy->registers;
	const u32 flags = (u32)cursor_varint(item), count = (u32)cursor_bounded(item, WORDS_MAX);
	AUTO_FREE struct trail *trail = xmalloc(sizeof(*trail) + count * sizeof(*trail->words));
	bool is_good = true;

	*trail = (struct trail){
		.address = copy->address,
		.program_counter = registers[REGISTER_PC],
		.stack_pointer = registers[REGISTER_SP],
		.frame_pointer = flags & TRAIL_READS_FRAME_POINTER ? registers[REGISTER_FP] : 0,
		.link = flags & TRAIL_READS_LINK ? registers[REGISTER_LINK] : 0,
		.flags = flags,
		.word_count = count,
	};
	for (struct trail_word *word = trail->words; word < trail->words + count; word++) {
		word->offset = cursor_varint(item);
		is_good &= word_read(copy, memory_bytes, word->offset, &word->value);
	}
	return is_good && !item->failed ? TAKE(trail) : NULL;
}

bool trail_fits(const struct trail *trail, const struct user_copy *copy, size_t memory_bytes)
{
	const u64 *registers = copy->registers;
	u64 value;

	if (trail->address != copy->address || trail->program_counter != registers[REGISTER_PC] ||
	    trail->stack_pointer != registers[REGISTER_SP] ||
	    (trail->flags & TRAIL_READS_FRAME_POINTER &&
	     trail->frame_pointer != registers[REGISTER_FP]) ||
	    (trail->flags & TRAIL_READS_LINK && trail->link != registers[REGISTER_LINK]))
		return false;
	for (u32 i = 0; i < trail->word_count; i++)
		if (!word_read(copy, memory_bytes, trail->words[i].offset, &value) ||
		    value != trail->words[i].value)
			return false;
	return true;
}
