// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the namer's walk of a copied stack depended on. Under the same mappings, any copy that
 * agrees in these registers and words has the same frames.
 */
#pragma once

#include "base/cursor.h"
#include "bpf/wire/user_copy.h"

struct trail_word {
	u64 offset, value;
};

struct trail {
	u64 address, program_counter, stack_pointer, frame_pointer, link;
	u32 flags; /* enum trail_flag */
	u32 word_count;
	struct trail_word words[];
};

static inline size_t trail_bytes(const struct trail *trail)
{
	return sizeof(*trail) + trail->word_count * sizeof(*trail->words);
}

/* From the rest of an ITEM_TRAIL, for the caller to free. NULL if that makes no sense. */
struct trail *trail_read(struct cursor *item, const struct user_copy *copy, size_t memory_bytes);

bool trail_fits(const struct trail *trail, const struct user_copy *copy, size_t memory_bytes);
