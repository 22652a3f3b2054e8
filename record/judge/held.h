// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Events that wait, in order of time, until it is known whether to write them. Each belongs to a
 * group, which is the events of one span. A group is kept if its span matches, or if the group
 * that it began inside is kept. The events of one that is not kept go at once, wherever they are.
 */
#pragma once

#include "base/vec.h"
#include "format/event_types.h"

enum verdict {
	VERDICT_NONE,
	VERDICT_KEEP,
	VERDICT_DROP,
};

struct held_event;

struct group {
	enum verdict verdict;
	bool has_matched, is_forced;
	bool may_match; /* its span is tested, and has not ended */
	bool is_open,
		has_parent; /* it lives while either holds; the second until that is decided */
	bool is_blocked; /* for a thread's state: it waits to be woken */
	u32 task;
	u64 opened_ns;
	struct held_event *events; /* until the verdict */
	VEC(struct group *) children;
};

enum held_role {
	HELD_PLAIN,
	HELD_ENDING, /* it ends a thread's state; without its twin, what it begins must be called
			off */
	HELD_TWIN, /* the same event again, for the state that it begins */
	HELD_PLACE, /* it is never written, but holds up what follows */
};

/* Set the first two members. */
struct held_events {
	void (*write)(void *context, const struct event *event);
	void *context;
	struct held_event *first, *last;
	size_t size_bytes;
	u64 forced; /* groups that were kept because they could not wait, and then did not match */
};

/* @parent may be NULL. Only a group that is @tested can be kept for its own sake. */
struct group *group_open(const struct event *first, struct group *parent, bool tested);

/* A span of it has matched, though it goes on. */
void group_match(struct held_events *held, struct group *group);

/* Its span has ended. It may be freed. */
void group_close(struct held_events *held, struct group *group, bool matched);

/* With no @group, @event is kept. */
void held_add(struct held_events *held, struct group *group, const struct event *event,
	      enum held_role role);

/* The copy of the first event of @group, if that still waits for the verdict; or NULL. */
struct event *group_first_event(const struct group *group);

/*
 * Writes what is decided, and keeps what has waited since before @overdue_ns or fills the memory.
 * Returns the time of the first event that is left, or UINT64_MAX.
 */
u64 held_advance(struct held_events *held, u64 overdue_ns);
