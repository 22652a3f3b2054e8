// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Of a chunk's state events, those that no later one replaces. A busy thread has thousands in a
 * chunk, and the writer's one thread then needs to see only the last.
 */
#pragma once

#include "base/buffer.h"
#include "format/state_events.h"

#define CHANGE_SLOTS 16384
/* Spreads the subjects of neighbouring tasks over different slots. */
#define CHANGE_TASK_STRIDE 13

struct state_change {
	u64 key;
	const struct event *event;
	size_t order; /* among equal times */
};

struct state_changes {
	VEC(struct state_change) list;
	/* Hints at an index in `list`. A wrong one only leaves a needless change there. */
	u32 slots[CHANGE_SLOTS];
	u8 subjects[EVENT_TYPE_COUNT]; /* the first type with the same subject */
};

void state_changes_init(struct state_changes *changes);
void state_changes_release(struct state_changes *changes);

/* Events come in any order, but equal times by a growing @order. They must outlive the list. */
void state_changes_note(struct state_changes *changes, const struct event *event, size_t order);

/* The same for an event of a built-in @type that is PER_TASK. */
static inline void state_changes_note_task(struct state_changes *changes, const struct event *event,
					   size_t type, size_t order)
{
	const u64 key = (u64)event->task << 8 | changes->subjects[type];
	u32 *slot = &changes->slots[(event->task * CHANGE_TASK_STRIDE + changes->subjects[type]) %
				    CHANGE_SLOTS];

	if (UNLIKELY(*slot >= changes->list.count || changes->list.items[*slot].key != key)) {
		*slot = (u32)changes->list.count;
		vec_push(&changes->list, (struct state_change){ key, event, order });
	} else if (event->time_ns >= changes->list.items[*slot].event->time_ns) {
		changes->list.items[*slot].event = event;
		changes->list.items[*slot].order = order;
	}
}

/* Appends copies of them, in order of time, and starts afresh. */
void state_changes_move(struct state_changes *changes, struct buffer *out);
