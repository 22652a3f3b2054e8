// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds back the description of each task until an event that is written needs it, so that the
 * tasks of a busy machine do not fill a capture that keeps little.
 */
#pragma once

#include "base/map.h"
#include "format/event_types.h"

/* Block I/O can still name a task that has ended. */
#define ENDED_TASKS_KEPT 1024

/* Set the first two members. */
struct announcing {
	void (*write)(void *context, const struct event *event);
	void *context;
	struct map tasks; /* by key */
	u32 ended[ENDED_TASKS_KEPT];
	u64 ended_count;
};

/* For each event that is kept, in order. @context is a struct announcing. */
void announcing_add(void *context, const struct event *event);
void announcing_release(struct announcing *announcing);
