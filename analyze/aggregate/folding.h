// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums spans up by stack: what `folded` prints and a flame graph draws. */
#pragma once

#include "analyze/aggregate/groups.h"
#include "analyze/query/pass.h"

enum fold_origin {
	ORIGIN_LABEL, /* the value of a --by field, or a remark in brackets */
	ORIGIN_KERNEL,
	ORIGIN_USER,
	ORIGIN_JIT,
	ORIGIN_INLINED, /* into user code */
	ORIGIN_WAKER,
};

struct fold_frame {
	struct text *name; /* not escaped */
	enum fold_origin origin;
};

/* Outermost frame first. Its frames are valid while it is being visited. */
struct fold_line {
	VEC(struct fold_frame) frames;
	u64 weight;
	const struct group *group; /* that it comes from */
};

/* A weight of one for each span. */
#define WEIGHT_COUNT NULL

/* What `folded` and `flame` let the user choose. */
struct fold_args {
	const char *value;
	bool kernel, user, waker, reverse;
	bool locks; /* a wait for a lock gets a last frame with its name */
};

/* The rows for a command whose arguments have a member `fold`. */
// clang-format off
#define FOLD_OPTIONS(type) \
	{ "value", 0, "FIELD", "weigh each span by this time or size, or by `count`", \
	  INTO(type, fold.value) }, \
	{ "kernel", 0, NULL, "only kernel frames", INTO(type, fold.kernel) }, \
	{ "user", 0, NULL, "only user frames", INTO(type, fold.user) }, \
	{ "waker", 0, NULL, "follow each wait with whoever ended it", INTO(type, fold.waker) }, \
	{ "reverse", 0, NULL, "start each stack at its leaf", INTO(type, fold.reverse) }
// clang-format on

struct folding {
	struct vocabulary *vocabulary;
	struct kinds kinds;
	const struct field_info *weight; /* a time, a size, or WEIGHT_COUNT */
	struct groups groups; /* by the labels, then by stack, then by what follows the stack */
	struct fold_args args;
	bool marks_waits;
};

#define AUTO_FOLDING AUTO(folding_release)

/*
 * The outermost frames of each line are the values of @labels. @weight is --value: "count", a time
 * or a size; NULL means a count for samples alone, and nanoseconds for anything else. Measured
 * calls bring their trees, which are weighed by self time.
 */
bool folding_init(struct folding *folding, struct analysis *analysis, struct kinds kinds,
		  const struct field_list *labels, const char *weight, struct error *err);
void folding_release(struct folding *folding);

/* Before any span: sets `args.locks`, if it folds waits. */
void folding_name_locks(struct folding *folding);

/* For a pass that also feeds others: it needs these fields, and `trees` for calls. */
struct field_set folding_fields(const struct folding *folding);
const struct group *folding_add(struct folding *folding, const struct span *span); /* or NULL */

/* @from must have been set up alike. */
void folding_merge(struct folding *into, const struct folding *from);

/* A whole pass. */
bool folding_collect(struct folding *folding, struct analysis *analysis, struct error *err);

/* folding_init() and a pass, as the query and @args ask. */
bool folding_run(struct folding *folding, struct analysis *analysis, const struct fold_args *args,
		 struct error *err);

/* In no order. Two lines can read the same, where only their objects differ. */
void folding_visit(const struct folding *folding,
		   void (*visit)(void *context, const struct fold_line *line), void *context);

/* "ns", "bytes", or what is counted: "samples", "requests", "calls" or "spans". */
const char *folding_unit(const struct folding *folding);
