// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When krec's own threads preempt a call, the scheduler's work for that is a cost of measuring, as
 * the wait itself is. It shows as a run of calls beneath __schedule, with the wait among them.
 */
#pragma once

#include "replay/kinds/calls/call.h"

struct call_stack;

/* All zeros is none. */
struct preemption {
	size_t open_count; /* of the calls that were open; the innermost entered the scheduler */
	size_t step; /* the first inside it */
	u64 start_ns;
	/* Of that innermost call, as it began. */
	u64 explained_ns, children_ns, children_cost_ns;
	bool by_recorder, blocked;
};

void preemption_begin(struct call_stack *stack, u64 now_ns);

/* Before the first event that lies outside the scheduler again. */
void preemption_end(struct call_stack *stack);

static inline void preemption_note_wait(struct preemption *preemption, const struct step *wait)
{
	preemption->by_recorder |=
		wait->key.type == STEP_RUNQ && wait->inside_ns > wait->total_ns / 2;
	preemption->blocked |= wait->key.type == STEP_BLOCKED;
}
