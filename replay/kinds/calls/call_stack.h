// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls that are open in one context: a thread, a goroutine, or one level of interrupt on a
 * CPU. */
#pragma once

#include "replay/kinds/calls/probes.h"

#define NO_STEP SIZE_MAX

struct open_call {
	struct call call; /* its span is open only if someone wants it */
	const struct nest *nest;
	u64 id, start_ns;
	u64 accounted_ns; /* by its children and its waits */
	u64 longest_wait_ns;
	size_t step; /* or NO_STEP */
	u8 backend;
	bool in_doubt; /* its exit, and another call's entry, may be missing */
};

/* All zeros is an empty one. */
struct nest {
	VEC(struct open_call) open;
	struct steps steps; /* of the outermost selected call, if the pass wants trees */
	size_t merge_at; /* the count of steps at which they are next merged */
	u32 selected; /* how many of `open` are */
	bool of_goroutine;
	u64 last_ns, last_serial; /* of its last event */
};

struct nests {
	struct probes probes;
	bool wanted, unfiltered, trees, ids;
	size_t step_count; /* in every nest */
};

void nest_enter(struct nests *nests, struct nest *nest, struct task *task,
		const struct event_call_enter *event);

/* Returns the call's duration if it was the outermost, and otherwise 0. */
u64 nest_exit(struct nests *nests, struct nest *nest, struct task *task,
	      const struct event_call_exit *event);

/* Ends a call of a user function that did not return. */
void nest_leave(struct nests *nests, struct nest *nest, struct task *task,
		const struct event_call_left *event);
/* Charges the innermost open call with time that was not its own. */
void nest_charge(struct nests *nests, struct nest *nest, struct step stall, u64 request);

/* Ends every open call as partial, and frees the rest. */
void nest_cut(struct nests *nests, struct nest *nest);
