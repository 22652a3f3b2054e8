// SPDX-License-Identifier: GPL-2.0-or-later
/* How an amount divides among threads or names. It keeps the large parts, in bounded memory. */
#pragma once

#include "replay/spans/span.h"

struct share {
	struct identity *who; /* held, or NULL */
	void *what; /* a text or a stack that is held, or NULL */
	u64 amount;
};

/* All zeros is empty. */
struct shares {
	VEC_MEMBERS(struct share);
	u64 total;
	bool overflowed; /* so there were more parts than it has */
};

void shares_add(struct shares *shares, struct identity *who, void *what, u64 amount);
void shares_merge(struct shares *into, const struct shares *from);

/* The largest first. Equal ones stay in the order in which they came. */
void shares_sort(struct shares *shares);
void shares_release(struct shares *shares);

static inline double share_of(const struct shares *shares, const struct share *share)
{
	return (double)share->amount / (double)MAX(shares->total, 1);
}

struct frames {
	VEC_MEMBERS(struct frame *);
};

/* Of sorted shares of named stacks: the frames that most of them have, each once, leaf first. Free
 * `items`. */
struct frames stacks_common_frames(const struct shares *stacks);

/* The innermost of those that is the program's own, or NULL. */
const struct text *stacks_function(const struct shares *stacks);
