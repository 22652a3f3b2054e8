// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls that are open in one context: a thread, a goroutine, or one level of interrupt on a
 * CPU. */
#pragma once

#include "replay/kinds/calls/preemption.h"
#include "replay/kinds/calls/probes.h"

#define NO_STEP SIZE_MAX

struct open_call {
	struct call call; /* its span is open only if someone wants it */
	const struct call_stack *stack;
	u64 id, start_ns;
	u64 accounted_ns; /* by its children and its waits */
	u64 waits_ns,
		waits_cost_ns; /* all waits and interrupts beneath it, and krec's part of them */
	u64 probes_ns,
		extra_ns; /* what the probes beneath it took; and `probe_cost` events in it */
	u64 longest_wait_ns;
	u64 chance_ns; /* the corrected time of the interrupts beneath it that came by chance */
	u64 lookup_ns; /* what the kernel took to find its probe, before its entry */
	bool tail;
	const struct call_path *via;
	struct stack *callers; /* a reference, or NULL */
	struct event *arguments; /* a copy, or NULL */
	size_t step; /* or NO_STEP */
	u8 backend;
	bool unchecked;
	bool in_doubt; /* its exit, and another call's entry, may be missing */
};

/* All zeros is an empty one. */
struct call_stack {
	VEC(struct open_call) open;
	struct steps steps; /* of the outermost selected call, if the request asks for trees */
	size_t merge_at; /* the count of steps at which they are next merged */
	u32 selected; /* how many of `open` are */
	bool of_goroutine;
	u64 owed_ns; /* outside a task: what probes have cost the interrupt that is running */
	u64 charged_ns; /* when its last wait or interrupt ended */
	u64 last_ns, last_serial; /* of its last event */
	struct preemption preemption;
};

struct call_stacks {
	struct probes probes;
	bool wanted, unfiltered, trees, ids;
	size_t step_count; /* in every stack */
};

/* Every entry and exit starts like a `root_enter`. */
void call_stack_enter(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		      const struct event_root_enter *event, u64 path);

/* Returns the call's duration if it was the outermost, and otherwise 0. */
u64 call_stack_exit(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		    const struct event_call_exit *event);

/* Ends a call that was not seen to return. */
void call_stack_leave(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		      const struct event_call_left *event);
/* Charges the innermost open call with time that was not its own. */
void call_stack_charge(struct call_stacks *stacks, struct call_stack *stack, struct step stall,
		       u64 request);

/* Charges it, or else the interrupt, with a cost of the probes; and gives it @callers, unless NULL.
 */
void call_stack_add_cost(struct call_stack *stack, u64 cost_ns, struct stack *callers);

/* Gives the innermost open call the arguments of @event, if they are its own. */
void call_stack_add_arguments(struct call_stacks *stacks, struct call_stack *stack,
			      const struct event *event);

/* If the outermost call has lost its probe, ends them all as partial, where they were last seen. */
void call_stack_abandon(struct call_stacks *stacks, struct call_stack *stack);

/* Ends every open call as partial, and frees the rest. */
void call_stack_cut(struct call_stacks *stacks, struct call_stack *stack);
