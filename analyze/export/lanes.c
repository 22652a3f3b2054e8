// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/export/lanes.h"

#define LANE_MAX_HELD 16

/*
 * A caller that starts at the same time as its callee, as both do when --time cuts them, must come
 * first in the file. So the beginnings of the latest outermost slices are held back.
 */
struct held {
	u64 start_ns, end_ns;
	bool partial;
	struct buffer opening; /* every event at `start_ns` */
};

struct lane {
	u64 uuid, end_ns;
	VEC(struct held) held; /* in order of time */
};

static bool lane_encloses(const struct lane *lane, u64 start_ns, u64 end_ns)
{
	vec_each(&lane->held, held)
		if (held->start_ns < start_ns && start_ns < held->end_ns)
			return false;
	return end_ns >= lane->end_ns;
}

static struct lane *lane_choose(struct lanes *lanes, struct packets *packets, u64 start_ns,
				u64 end_ns)
{
	struct track track = lanes->track;

	vec_each(lanes, lane)
		if (start_ns >= lane->end_ns ||
		    (lanes->nests && lane_encloses(lane, start_ns, end_ns)))
			return lane;
	if (lanes->count || !track.uuid) {
		track.uuid = 0;
		track.uuid = packets_describe(packets, &track);
	}
	vec_push(lanes, (struct lane){ track.uuid });
	return &vec_last(lanes);
}

static void held_write(struct lane *lane, struct packets *packets, size_t index)
{
	struct held *held = &lane->held.items[index];

	packets_write(packets, &held->opening);
	vec_release(&held->opening);
	memmove(held, held + 1, (--lane->held.count - index) * sizeof(*held));
}

/* Moves the slices inside @outer out of the lane. */
static void held_absorb(struct lane *lane, struct packets *packets, struct held *outer)
{
	while (lane->held.count && vec_last(&lane->held).start_ns >= outer->start_ns) {
		struct held *inner = &vec_last(&lane->held);

		if (inner->start_ns == outer->start_ns) {
			buffer_add(&outer->opening, inner->opening.items, inner->opening.count);
			inner->opening.count = 0;
		}
		held_write(lane, packets, lane->held.count - 1);
	}
}

/* A slice that was cut is the likeliest to share its start with a caller still to come. */
static void held_trim(struct lane *lane, struct packets *packets, size_t limit)
{
	size_t oldest = 0;

	if (lane->held.count <= limit)
		return;
	while (oldest < lane->held.count / 2 && lane->held.items[oldest].partial)
		oldest++;
	held_write(lane, packets, oldest);
}

void lanes_add(struct lanes *lanes, struct packets *packets, const struct slice *slice)
{
	const struct span *span = slice->span;
	bool instant = span->class->traits & TRAIT_INSTANT;
	u64 start_ns = span_field(span, FIELD_time).bits;
	struct held new = { start_ns, start_ns + (instant ? 0 : span->duration_ns), span->partial };
	struct lane *lane = lane_choose(lanes, packets, start_ns, new.end_ns);
	AUTO_BUFFER struct buffer closing = { 0 };

	packets_event(packets, &new.opening, lane->uuid, start_ns,
		      instant ? SLICE_INSTANT : SLICE_BEGIN, slice);
	held_absorb(lane, packets, &new);
	if (!instant)
		packets_event(packets, new.end_ns == start_ns ? &new.opening : &closing, lane->uuid,
			      new.end_ns, SLICE_END, NULL);
	lane->end_ns = new.end_ns;
	vec_push(&lane->held, new);
	held_trim(lane, packets, lanes->nests ? LANE_MAX_HELD : 0);
	packets_write(packets, &closing);
}

void lanes_finish(struct lanes *lanes, struct packets *packets)
{
	vec_each(lanes, lane) {
		while (lane->held.count)
			held_write(lane, packets, 0);
		vec_release(&lane->held);
	}
	vec_release(lanes);
}
