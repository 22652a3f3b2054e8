// SPDX-License-Identifier: GPL-2.0-or-later
/* Each thread's recent waits and interrupts, for the spans that come without a tree of their own.
 */
#pragma once

#include "replay/kinds/calls/call.h"
#include "replay/module.h"

/* The context of a pass whose listener is stall_log_listener(). */
struct stall_log {
	struct stage *stage; /* while a capture is replayed, or NULL */
};

/* NULL if a thread does not spend any of @kinds inside the span, so that it has no stalls. */
const struct replay_module *stall_log_listener(u32 kinds);

/* The stalls within @span, clipped to it. They are borrowed: free only `items`. */
struct steps stall_log_inside(const struct stall_log *log, const struct span *span);
