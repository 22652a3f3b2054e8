// SPDX-License-Identifier: GPL-2.0-or-later
/* The state events that still hold (see model/event.h), for the start of the next segment. */
#pragma once

#include "base/vec.h"
#include "format/event_types.h"

struct state_events;

struct state_events *state_events_new(void);
void state_events_free(struct state_events *state);

/* For each event whose role is not STATE_NONE, in order of time. */
void state_events_note(struct state_events *state, const struct event *event);

struct event_list {
	VEC_MEMBERS(const struct event *);
};

/* In the order in which they came, and valid until the next state_events_note(). */
struct event_list state_events_list(const struct state_events *state);

/* By time. Events of equal times keep their order. */
void event_list_sort(struct event_list *list);

/* Equal for the state events that replace or end one another, unless they are PER_TASK. */
u64 state_event_key(const struct event *event);
bool state_events_share_key(const struct event *a, const struct event *b);
