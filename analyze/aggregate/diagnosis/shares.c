// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/diagnosis/shares.h"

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
