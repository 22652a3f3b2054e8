// SPDX-License-Identifier: GPL-2.0-or-later
/* A span of kind `call`, and what happened beneath it. */
#pragma once

#include "replay/spans/functions.h"
#include "replay/spans/span.h"

enum step_type {
	STEP_CALL,
	STEP_INTERRUPT,
	STEP_RUNQ,
	STEP_BLOCKED,
	STEP_TYPE_COUNT,
};

/* What tells steps apart. Steps hold references to the texts, except to a function's name. */
struct step_key {
	enum step_type type;
	const struct function *function; /* of a measured call */
	struct text *name; /* the function, the interrupt's handler, or the waker */
	struct text *place; /* where it blocked */
};

/* The functions between a call and the measured one around it, the outermost first. */
struct call_path {
	size_t count;
	const struct function *functions[];
};

/* A path to be filled in; and the one of @functions that equals @path, which this takes over. */
struct call_path *call_path_new(size_t count);
const struct call_path *call_path_intern(struct functions *functions, struct call_path *path);

/* A call, or time inside one that was not its own. An array of them is a tree, parents first. */
struct step {
	struct step_key key;
	u32 size; /* the steps in its subtree, itself included */
	bool unchecked; /* it is not known whether anything lies between it and its parent */
	bool by_chance; /* an interrupt that the call did nothing to bring on */
	const struct call_path *via; /* or NULL */
	/* 1, unless a long call's steps were merged; 0 if it outlived its probe, and was not timed.
	 */
	u64 count;
	u64 start_ns, total_ns, corrected_ns;
	/* The cost of measuring: in its own time (of a wait, krec's turn), and in its caller's. */
	u64 inside_ns, outside_ns;
	struct value ret;
	struct text *args; /* a reference, or NULL */
};

/* @child points to each direct child of @step in turn. */
#define step_each_child(step, child) \
	for (const struct step *child = (step) + 1; child < (step) + (step)->size; \
	     child += child->size)

/* The functions whose probes were live throughout a call. Equal sets have one address. */
struct live_set {
	u32 word_count;
	u32 wide; /* then all others were too, though they may not have been defined yet */
	u64 words[];
};

/* An empty set with room for @function_count; and the one that equals @set, which this takes over.
 */
struct live_set *live_set_new(size_t function_count, bool wide);
const struct live_set *live_set_intern(struct functions *functions, struct live_set *set);

static inline void live_set_add(struct live_set *set, size_t index)
{
	set->words[index / 64] |= 1ULL << index % 64;
	set->word_count = MAX(set->word_count, (u32)(index / 64 + 1));
}

static inline bool live_set_lists(const struct live_set *set, const struct function *function)
{
	return function->index / 64 < set->word_count &&
	       set->words[function->index / 64] >> function->index % 64 & 1;
}

static inline bool live_set_has(const struct live_set *set, const struct function *function)
{
	return live_set_lists(set, function) ||
	       (set->wide && function->ever_live && !(function->flags & FUNCTION_USER));
}

struct call {
	struct span span;
	const struct function *function;
	struct value ret;
	u32 depth;
	u64 children_ns;
	u64 cost_ns, children_cost_ns; /* of measuring: in its duration, and in theirs */
	u64 request; /* the block request behind its longest wait, or 0 */
	bool broken; /* its duration may be right, but events beneath it are missing */
	bool recursive; /* inside another call of the same function */
	bool nested; /* inside another call of a selected function */
	bool unsettled; /* probes were being changed, and cost more than `cost_ns` */
	bool rough; /* its probes' cost is known only roughly */
	bool has_callers; /* its field `stack` goes on above its root */
	/* With `trees` in the request, unless it is partial or broken. */
	const struct step *steps;
	const struct live_set *live;
	bool calibrated;
	u64 noise_ns; /* the spread of one measurement */
};

static inline const struct call *call_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct call, span);
}

/* As near as is known, even where the field `corrected` is absent. */
static inline u64 call_corrected_ns(const struct call *call)
{
	return call->span.duration_ns - MIN(call->cost_ns, call->span.duration_ns);
}

struct steps {
	VEC_MEMBERS(struct step);
};

static inline bool step_key_equals(const struct step_key *a, const struct step_key *b)
{
	return a->name == b->name && a->function == b->function && a->type == b->type &&
	       a->place == b->place;
}

static inline u64 step_key_hash(const struct step_key *key)
{
	return hash_mix(hash_mix(key->type, (uintptr_t)key->name), (uintptr_t)key->place);
}

void step_key_hold(const struct step_key *key);
void step_key_drop(const struct step_key *key);

/* "call", "interrupt", "runq" or "blocked". */
const char *step_type_name(enum step_type type);

/* A span with one of STALL_PROPERTIES as a step, which borrows its texts. */
struct step stall_step(const struct span *span);

/* "do_msgrcv", "[run queue]", "[blocked in do_nanosleep, woken by [irq]]". Not escaped. */
char *step_key_describe(const struct step_key *key);

/* Appends a copy of the tree at @root. */
void steps_copy(struct steps *steps, const struct step *root);

/* Appends the trees from @first up to @end, with equal siblings merged at every level. */
void steps_add_merged(struct steps *steps, const struct step *first, const struct step *end);

/* Empties @steps and keeps its memory; and frees that too. */
void steps_clear(struct steps *steps);
void steps_release(struct steps *steps);

/* Its total less that of the calls directly beneath it. */
u64 step_self_ns(const struct step *step);

/* The errno in a call's `ret`, or 0. A function without a type returns an `int` with its upper half
 * clear. */
u64 call_errno(struct value ret);
