// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The entries of the inner calls that are open at some moment. They are too many to be state
 * events, which the recorder would have to track, so whoever cuts a capture tracks them instead.
 */
#pragma once

#include "base/map.h"
#include "format/state_events.h"

/* All zeros is an empty set. */
struct open_calls {
	struct map stacks;
};

/* Whether it enters or leaves a thread's or an interrupt's call. All start like `call_enter`. */
static inline bool event_is_of_call(enum event_type type)
{
	return type == EVENT_root_enter || type == EVENT_root_exit || type == EVENT_root_left ||
	       type == EVENT_call_enter || type == EVENT_call_exit || type == EVENT_call_left;
}

/* For every event, in order. */
void open_calls_note(struct open_calls *calls, const struct event *event);
/* Valid until the next note. */
struct event_list open_calls_list(const struct open_calls *calls);
void open_calls_release(struct open_calls *calls);
