// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures each group of spans, and each part of a call tree, on both sides. It judges nothing. */
#pragma once

#include "analyze/aggregate/batch_means.h"
#include "analyze/aggregate/groups.h"
#include "analyze/aggregate/sides.h"
#include "base/histogram.h"
#include "base/tree.h"
#include "replay/kinds/calls/call.h"

/* Only calls have corrected times. */
enum basis {
	BASIS_MEASURED,
	BASIS_CORRECTED,
	BASIS_COUNT,
};

struct measures {
	struct total all;
	u64 exact; /* the spans that `each` has */
	/* By the number of the span, or in a tree of the root's call; and by time. */
	struct batch_means each[BASIS_COUNT], load[BASIS_COUNT];
	struct histogram durations; /* of the exact spans, corrected if they are calls */
};

/* The spans of one kind that have one stack. */
struct stack_load {
	struct stack *stack; /* named, and held */
	struct total all[SIDE_COUNT];
	struct batch_means load[SIDE_COUNT];
};

struct profile {
	VEC(struct stack_load *) stacks; /* in order of first appearance */
	struct map by_stack;
};

/* What one row is about. */
struct subject {
	TREE_NODE(struct subject);
	const struct kind_info *kind;
	bool whole; /* every span of the kind, or the calls of a root with all beneath them */
	const struct group *group; /* NULL for a whole kind */
	struct measures sides[SIDE_COUNT];
	/* In a tree. A part has a function's own CPU time, or a wait directly inside it. */
	struct subject *root;
	struct step_key key;
	struct profile *profile; /* of a whole kind, if its rows are by function; or else NULL */
	char *call_path; /* where it stands for functions with all beneath them: "caller;callee" */
};

struct comparison {
	struct sides *sides;
	struct kinds kinds;
	struct groups groups;
	VEC(struct subject *) subjects;
	/* Private. */
	struct map wholes; /* by kind */
	struct map probes;
	u64 unlike_calls, unsettled_calls;
};

/* @comparison starts as all zeros, and must be released even if this fails. */
bool comparison_collect(struct comparison *comparison, struct sides *sides, struct kinds kinds,
			bool named, struct error *err);

/* Adds @from, whose captures come after those of @into, which last @earlier_ns on each side. */
void comparison_merge(struct comparison *into, const struct comparison *from,
		      const u64 earlier_ns[SIDE_COUNT]);
void comparison_release(struct comparison *comparison);

/* For a subject that is not one of a comparison's. */
void subject_free(struct subject *subject);

static inline bool subject_is_part(const struct subject *subject)
{
	return subject->root && !subject->whole;
}

/* "root;left;leaf", for a subject in a tree. Not escaped. */
void subject_add_path(const struct subject *subject, struct buffer *path);
