// SPDX-License-Identifier: GPL-2.0-or-later
/* A tree for each function and group: what `stacktimes` shows, apart from its printing. */
#pragma once

#include "analyze/aggregate/call_tree.h"
#include "analyze/aggregate/groups.h"
#include "analyze/query/pass.h"

/* One call, kept whole. */
struct single_call {
	struct steps steps;
	struct identity *who;
	struct text *capture;
	u64 time_ns;
	u16 cpu;
	bool calibrated;
};

struct function_tree {
	const struct group *group;
	struct call_tree merged;
	char *evidence; /* beside a tree of the other method: why it is the better one, or NULL */
	VEC(struct single_call) singles; /* in order of their ends, or the slowest first */
};

struct forest {
	struct groups groups;
	VEC(struct function_tree *) trees;
	u64 singles; /* how many calls each tree keeps */
	bool slowest; /* and whether those are the slowest, or the first */
	/* Private. */
	struct map by_key;
};

#define AUTO_FOREST AUTO(forest_release)

/* Groups by the query's --by and --interval. */
void forest_init(struct forest *forest, const struct query *query);
void forest_release(struct forest *forest);

/* The tree of @root in the group of @span. It is made if need be. */
struct function_tree *forest_tree(struct forest *forest, const struct span *span,
				  const struct step_key *root);

/* Adds a span of kind `call`, from a pass with `trees`. */
void forest_add(struct forest *forest, const struct span *span);

/* A pass over the calls that -f selects. It is no failure if there are none. */
bool forest_measure(struct forest *forest, struct analysis *analysis, struct error *err);

/*
 * A pass that estimates trees from the stacks of samples and waits, for the functions that
 * @patterns name. It replaces their measured trees if those are empty. With @required, a pattern
 * that is on no stack is a failure.
 */
bool forest_estimate(struct forest *forest, struct analysis *analysis,
		     const struct strings *patterns, const struct strings *required,
		     struct error *err);

/* Before either is finished. The single calls of @from count as the later ones. */
void forest_merge(struct forest *into, const struct forest *from);

/*
 * Finishes each tree, and orders them by interval and then by total, the largest first. A function
 * that has trees of both methods has them side by side, the better evidence first.
 */
void forest_finish(struct forest *forest, bool raw_order);
