// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The frames of stacks that the namer has unwound. A thread mostly waits where it has before, and
 * if the words that the walk depended on are the same, then so are the frames.
 */
#pragma once

#include "base/cursor.h"
#include "bpf/wire/user_copy.h"
#include "format/names.h"

#define MEMO_SETS 1024
#define MEMO_WAYS 4

/* All zeros is empty. */
struct memo {
	struct memo_entry *sets[MEMO_SETS][MEMO_WAYS]; /* the latest first */
};

struct copied_stack {
	u64 space_version;
	const struct user_copy *copy;
	size_t memory_bytes;
};

/* The frames are borrowed until the next addition. Returns how many, or 0. */
u32 memo_find(struct memo *memo, const struct copied_stack *stack, struct frame *const **frames);

/* @trail is the rest of an ITEM_TRAIL. */
void memo_add(struct memo *memo, const struct copied_stack *stack, struct cursor *trail,
	      struct frame *const *frames, u32 count);
void memo_release(struct memo *memo);
