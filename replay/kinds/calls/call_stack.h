// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls that are open in one context: a thread, a goroutine, or one level of interrupt on a
 * CPU. */
#pragma once

#include "replay/kinds/calls/probes.h"

#define NO_STEP SIZE_MAX

struct open_call {
	struct call call; /* its span is open only if someone wants it */
	const struct call_stack *stack;
	u64 id, start_ns;
	u64 accounted_ns; /* by its children and its waits */
	u64 longest_wait_ns;
	size_t step; /* or NO_STEP */
	u8 backend;
	bool in_doubt; /* its exit, and another call's entry, may be missing */
};

/* All zeros is an empty one. */
struct call_stack {
	VEC(struct open_call) open;
	struct steps steps; /* of the outermost selected call, if the request asks for trees */
	size_t merge_at; /* the count of steps at which they are next merged */
	u32 selected; /* how many of `open` are */
	bool of_goroutine;
	u64 last_ns, last_serial; /* of its last event */
};

struct call_stacks {
	struct probes probes;
	bool wanted, unfiltered, trees, ids;
	size_t step_count; /* in every stack */
};

void call_stack_enter(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		      const struct event_call_enter *event);

/* Returns the call's duration if it was the outermost, and otherwise 0. */
u64 call_stack_exit(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		    const struct event_call_exit *event);

/* Ends a call of a user function that did not return. */
void call_stack_leave(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		      const struct event_call_left *event);
/* Charges the innermost open call with time that was not its own. */
void call_stack_charge(struct call_stacks *stacks, struct call_stack *stack, struct step stall,
		       u64 request);

/* Ends every open call as partial, and frees the rest. */
void call_stack_cut(struct call_stacks *stacks, struct call_stack *stack);
