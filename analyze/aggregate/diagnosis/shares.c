// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/diagnosis/shares.h"

#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

#define SHARES_MAX 256

static bool is_same_thread(const struct identity *a, const struct identity *b)
{
	return a == b ||
	       (a && b && a->tid == b->tid && a->process == b->process && a->comm == b->comm);
}

static void share_release(const struct share *share)
{
	identity_drop(share->who);
	name_drop(share->what);
}

/* Once it is full, a newcomer takes the place of the smallest. */
void shares_add(struct shares *shares, struct identity *who, void *what, u64 amount)
{
	struct share *smallest = shares->items;

	shares->total += amount;
	vec_each(shares, share) {
		if (share->what == what && is_same_thread(share->who, who)) {
			share->amount += amount;
			return;
		}
		smallest = share->amount < smallest->amount ? share : smallest;
	}

	const struct share share = { identity_hold(who), name_hold(what), amount };

	if (!smallest || shares->count < SHARES_MAX) {
		vec_push(shares, share);
		return;
	}
	share_release(smallest);
	*smallest = share;
	shares->overflowed = true;
}

void shares_merge(struct shares *into, const struct shares *from)
{
	const u64 total = into->total + from->total;

	vec_each(from, share)
		shares_add(into, share->who, share->what, share->amount);
	into->total = total;
	into->overflowed |= from->overflowed;
}

void shares_sort(struct shares *shares)
{
	for (size_t i = 1; i < shares->count; i++) {
		const struct share moving = shares->items[i];
		size_t at = i;

		for (; at && shares->items[at - 1].amount < moving.amount; at--)
			shares->items[at] = shares->items[at - 1];
		shares->items[at] = moving;
	}
}

void shares_release(struct shares *shares)
{
	vec_each(shares, share)
		share_release(share);
	vec_release(shares);
}

static bool frame_is_common(const struct shares *stacks, const struct frame *frame)
{
	u64 having = 0;

	vec_each(stacks, share) {
		const struct stack *stack = share->what;
		bool has = false;

		for (u32 i = 0; stack && i < stack->count && !has; i++)
			has = stack->frames[i] == frame;
		having += has ? share->amount : 0;
	}
	return !frame_is_mark(frame) && 2 * having > stacks->total;
}

struct frames stacks_common_frames(const struct shares *stacks)
{
	const size_t tried = 8;
	struct frames best = { 0 };

	for (size_t i = 0; i < MIN(stacks->count, tried); i++) {
		const struct stack *stack = stacks->items[i].what;
		struct frames common = { 0 };

		for (u32 at = 0; stack && at < stack->count; at++) {
			bool is_new = true;

			vec_each(&common, earlier)
				is_new &= *earlier != stack->frames[at];
			if (is_new && frame_is_common(stacks, stack->frames[at]))
				vec_push(&common, stack->frames[at]);
		}
		free((void *)(common.count > best.count ? TAKE_LEAVING(best, common) : common)
			     .items);
	}
	return best;
}

const struct text *stacks_function(const struct shares *stacks)
{
	AUTO_VEC struct frames common = stacks_common_frames(stacks);

	vec_each(&common, frame)
		if (frame_is_own(*frame))
			return frame_name(*frame);
	return NULL;
}
