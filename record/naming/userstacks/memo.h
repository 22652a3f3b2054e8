// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The frames of stacks that the namer has unwound. A thread mostly waits where it has before, and
 * if the words that the walk depended on are the same, then so are the frames.
 */
#pragma once

#include "format/names.h"
#include "record/naming/userstacks/trail.h"

#define MEMO_SETS 1024
#define MEMO_WAYS 4

struct memo_entry {
	u64 space_version;
	struct trail *trail;
	u32 count;
	struct frame *frames[]; /* held */
};

/* All zeros is empty. */
struct memo {
	struct memo_entry *sets[MEMO_SETS][MEMO_WAYS]; /* the latest first */
};

struct copied_stack {
	u64 space_version;
	const struct user_copy *copy;
	size_t memory_bytes;
};

/* Borrowed until the next addition; or NULL. */
const struct memo_entry *memo_find(struct memo *memo, const struct copied_stack *stack);

/* @item is the rest of an ITEM_TRAIL. */
void memo_add(struct memo *memo, const struct copied_stack *stack, struct cursor *item,
	      struct frame *const *frames, u32 count);
void memo_release(struct memo *memo);
