// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/export/lanes.h"

/* One is held for each level, unless a filter removes the callers that would release them. */
#define LANE_MAX_HELD 256

/*
 * A caller that starts at the same time as its first callee, as both do when --time cuts them, must
 * come first in the file. So the beginning of each first callee is held back until its caller ends.
 */
struct held {
	u64 start_ns, depth, parent;
	struct buffer opening; /* every event at `start_ns` */
};

struct lane {
	u64 uuid;
	u64 start_ns, end_ns; /* of the latest slice */
	VEC(struct held) held; /* in order of time */
};

static void end_note(struct lanes *lanes, size_t number)
{
	u64 *nodes = lanes->earliest_ends_ns.items;
	size_t at = lanes->earliest_ends_ns.count / 2 + number;

	if (!nodes)
		return;
	nodes[at] = number < lanes->count ? lanes->items[number].end_ns : UINT64_MAX;
	while (at /= 2)
		nodes[at] = MIN(nodes[2 * at], nodes[2 * at + 1]);
}

static void lane_append(struct lanes *lanes, u64 uuid)
{
	struct numbers *tree = &lanes->earliest_ends_ns;

	vec_push(lanes, (struct lane){ uuid });
	if (lanes->count <= MAX(tree->count / 2, 1))
		return;
	vec_extend(tree, MAX(2 * tree->count, 4));
	for (size_t number = 0; number < tree->count / 2; number++)
		end_note(lanes, number);
}

/* The number of the first lane that is free from @start_ns on, or the count of lanes. */
static size_t first_free(const struct lanes *lanes, u64 start_ns)
{
	const struct numbers *tree = &lanes->earliest_ends_ns;
	size_t at = 1;

	if (!tree->count)
		return lanes->count && lanes->items[0].end_ns > start_ns;
	if (tree->items[at] > start_ns)
		return lanes->count;
	while (at < tree->count / 2)
		at = 2 * at + (tree->items[2 * at] > start_ns);
	return MIN(at - tree->count / 2, lanes->count);
}

static struct lane *lane_choose(struct lanes *lanes, struct packets *packets, u64 start_ns,
				u64 end_ns)
{
	struct track track = lanes->track;
	const size_t free_number = first_free(lanes, start_ns);

	for (size_t i = 0; lanes->nests && i < free_number; i++)
		if (start_ns <= lanes->items[i].start_ns && end_ns >= lanes->items[i].end_ns)
			return &lanes->items[i];
	if (free_number < lanes->count)
		return &lanes->items[free_number];
	if (lanes->count || !track.uuid) {
		track.uuid = 0;
		track.uuid = packets_describe(packets, &track);
	}
	lane_append(lanes, track.uuid);
	return &vec_last(lanes);
}

static void held_write(struct lane *lane, struct packets *packets, struct held *held)
{
	packets_write(packets, &held->opening);
	vec_release(&held->opening);
	memmove(held, held + 1, (size_t)(&vec_last(&lane->held) - held) * sizeof(*held));
	lane->held.count--;
}

/* Moves the slices inside @outer out of the lane. */
static void held_absorb(struct lane *lane, struct packets *packets, struct held *outer)
{
	while (lane->held.count) {
		struct held *inner = &vec_last(&lane->held);

		if (inner->start_ns == outer->start_ns && inner->depth > outer->depth) {
			buffer_add(&outer->opening, inner->opening.items, inner->opening.count);
			inner->opening.count = 0;
		} else if (inner->start_ns <= outer->start_ns) {
			return;
		}
		held_write(lane, packets, inner);
	}
}

/* Takes over the opening of @new. */
static void held_place(struct lane *lane, struct packets *packets, struct held *new)
{
	struct held *last = lane->held.count ? &vec_last(&lane->held) : NULL;
	bool has_elder = last && last->depth == new->depth && last->parent == new->parent;

	if (last && last->start_ns == new->start_ns)
		buffer_add(&last->opening, new->opening.items, new->opening.count);
	else if (has_elder || !new->depth)
		packets_write(packets, &new->opening);
	else
		vec_push(&lane->held, TAKE_LEAVING(*new, (struct held){ 0 }));
	vec_release(&new->opening);
	if (last && lane->held.count > LANE_MAX_HELD)
		held_write(lane, packets, lane->held.items);
}

void lanes_add(struct lanes *lanes, struct packets *packets, const struct slice *slice)
{
	const struct span *span = slice->span;
	bool instant = span_is(span, PROPERTY_INSTANT);
	u64 start_ns = span_field(span, FIELD_time).bits;
	u64 end_ns = start_ns + (instant ? 0 : span->duration_ns);
	struct held new = { start_ns, span_field(span, FIELD_depth).bits, span->parent };
	struct lane *lane = lane_choose(lanes, packets, start_ns, end_ns);
	AUTO_BUFFER struct buffer closing = { 0 };

	packets_event(packets, &new.opening, lane->uuid, start_ns,
		      instant ? SLICE_INSTANT : SLICE_BEGIN, slice);
	held_absorb(lane, packets, &new);
	if (!instant)
		packets_event(packets, end_ns == start_ns ? &new.opening : &closing, lane->uuid,
			      end_ns, SLICE_END, NULL);
	held_place(lane, packets, &new);
	packets_write(packets, &closing);
	lane->start_ns = start_ns;
	lane->end_ns = end_ns;
	end_note(lanes, (size_t)(lane - lanes->items));
}

void lanes_finish(struct lanes *lanes, struct packets *packets)
{
	vec_each(lanes, lane) {
		vec_each(&lane->held, held) {
			packets_write(packets, &held->opening);
			vec_release(&held->opening);
		}
		vec_release(&lane->held);
	}
	vec_release(&lanes->earliest_ends_ns);
	vec_release(lanes);
}
