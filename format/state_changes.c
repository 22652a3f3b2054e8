// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/state_changes.h"

/* No task's key has this bit. */
#define KEY_HASHED (1ULL << 63)

void state_changes_init(struct state_changes *changes)
{
	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++) {
		const char *subject = event_infos[type].subject;
		u8 *first = &changes->subjects[type];

		while (subject && strcmp(event_infos[*first].subject ?: "", subject) != 0)
			++*first;
	}
}

void state_changes_release(struct state_changes *changes)
{
	vec_release(&changes->list);
}

void state_changes_note(struct state_changes *changes, const struct event *event, size_t order)
{
	const struct event_info *info = event_info(event);

	if (info->role == STATE_ENDS_TASK || info->key == PER_TASK) {
		vec_push(&changes->list, (struct state_change){ UINT64_MAX, event, order });
		return;
	}

	const struct state_change change = { state_event_key(event) | KEY_HASHED, event, order };
	u32 *slot = &changes->slots[change.key % CHANGE_SLOTS];

	if (*slot >= changes->list.count || changes->list.items[*slot].key != change.key ||
	    !state_events_share_key(changes->list.items[*slot].event, event)) {
		*slot = (u32)changes->list.count;
		vec_push(&changes->list, change);
	} else if (event->time_ns >= changes->list.items[*slot].event->time_ns) {
		changes->list.items[*slot] = change;
	}
}

static int change_compare(const void *left, const void *right)
{
	const struct state_change *a = left, *b = right;

	return COMPARE(a->event->time_ns, b->event->time_ns) ?: COMPARE(a->order, b->order);
}

void state_changes_move(struct state_changes *changes, struct buffer *out)
{
	vec_sort(&changes->list, change_compare);
	vec_each(&changes->list, change)
		buffer_add(out, change->event, event_size(change->event));
	changes->list.count = 0;
}
