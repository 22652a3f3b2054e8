// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Some events tell of a span only when it ends, and say in `elapsed_ns` when it began. So a part of
 * a capture is whole only with those later events that reach back into it. This picks them out.
 */
#pragma once

#include "base/map.h"
#include "format/event_types.h"

/* Set the first four members. */
struct lookahead {
	u64 end_ns; /* of the part */
	bool (*knows_task)(void *context, u32 task);
	/* Gets each such event with its true time, after a `task` event if the task is not known.
	 */
	void (*take)(void *context, const struct event *event);
	void *context;

	struct map tasks; /* the last `task` event of each that is not known */
	u64 overrun_ns; /* of the next event */
};

/* The types that a reader must still decode. */
struct event_types lookahead_types(void);

/* For each event from `end_ns` on. */
void lookahead_offer(struct lookahead *lookahead, const struct event *event);
void lookahead_release(struct lookahead *lookahead);
