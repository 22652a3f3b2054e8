// SPDX-License-Identifier: GPL-2.0-or-later
/* Many calls of one function, merged into one tree; or an estimate of that, made from stacks. */
#pragma once

#include "base/histogram.h"
#include "base/tree.h"
#include "replay/adoption.h"
#include "replay/kinds/calls/call.h"

/* A function on one path from the root, or a wait or an interrupt directly inside one. */
struct call_node {
	TREE_NODE(struct call_node);
	struct step_key key;
	u64 calls; /* those that were timed; in a sampled tree, the samples */
	u64 total_ns;
	u64 untimed_ns; /* of the total, what was measured beneath it while it had no probe */
	struct histogram each, each_corrected; /* with `distributions` */
	u64 roots; /* the calls of the root in which it appeared */

	/* What call_tree_finish() works out. */
	u64 self_ns; /* total less the calls beneath it; it includes `own_ns` */
	u64 own_ns[STEP_TYPE_COUNT]; /* its self time by type, where STEP_CALL is its own CPU time
				      */
	u64 whole_ns[STEP_TYPE_COUNT]; /* the same for its total */
	u64 corrected_total_ns, corrected_self_ns; /* less the probes' cost */
	u64 corrected_own_cpu_ns;
	u64 corrected_cpu_ns; /* the corrected total less every wait and interrupt */
	u64 recorder_ns; /* of the waits for a CPU in its total, what krec's own threads took */
	u64 noise_ns; /* how far one call's corrected time can be off by chance */
	u64 live_roots; /* the root's calls during which it was probed */

	/* Private. */
	s64 own_cost_ns, cost_ns;
	u64 probed;
	u64 chance_ns; /* of an interrupt, the corrected time of those that came by chance */
	u64 last_root;
};

/* For any tree whose key is a struct step_key. */
u64 step_tree_hash(const void *key);
bool step_tree_equals(const void *key, const void *other);
void step_tree_hold(const void *key);

struct live_share {
	const struct live_set *set;
	u64 calls;
};

/* All zeros is an empty tree. Its root takes its name from what is first added. */
struct call_tree {
	struct call_node root;
	struct call_node unsettled; /* private: the calls during which probes were being changed */
	bool sampled;
	bool distributions; /* set it for medians */
	bool unchecked; /* functions without a probe may be missing between its nodes */
	u64 unsettled_calls; /* whose corrected time on the CPU is estimated from the others' */
	u64 partial_calls, partial_ns, broken_calls; /* left out */
	u64 recursive_calls; /* which appear beneath the root */
	u64 uncalibrated_calls, noise_ns;
	VEC(struct live_share) shares;
};

/*
 * Adds a span of kind `call` from a pass with `trees`, and returns whether it became a call of the
 * root. Partial, broken and recursive calls are only counted. To count each nanosecond once across
 * the trees of several functions, leave out those that are `nested`.
 */
bool call_tree_add(struct call_tree *tree, const struct call *call);

/* The child of @node with @key, which is made if need be; or else NULL. */
struct call_node *node_child(struct call_node *node, const struct step_key *key);
const struct call_node *node_find(const struct call_node *node, const struct step_key *key);

/* Before either is finished. The first is as groups_move(). */
void call_tree_move(struct call_tree *tree, struct adoption *adoption);
void call_tree_merge(struct call_tree *into, const struct call_tree *from);

void call_tree_finish(struct call_tree *tree);
void call_tree_release(struct call_tree *tree);

/* Of the root, whether or not it is finished. */
static inline u64 call_tree_calls(const struct call_tree *tree)
{
	return tree->root.calls + tree->unsettled.calls;
}

static inline bool call_tree_is_corrected(const struct call_tree *tree)
{
	return !tree->sampled && !tree->uncalibrated_calls;
}

/* Whether it is only known to lie on the path to the nodes beneath it. */
static inline bool node_is_untimed(const struct call_node *node)
{
	return node->key.function && !node->calls && node->parent;
}

static inline u64 node_total_ns(const struct call_node *node, bool raw)
{
	return raw ? node->total_ns : node->corrected_total_ns;
}

/* Over the calls that were timed. */
u64 node_mean_ns(const struct call_node *node, bool corrected);

/* How many calls hold half of its time, if they are so few as to decide its mean; or else 0. */
u64 node_outliers(const struct call_node *node);

/* Whether the correction leaves less than its own uncertainty. */
static inline bool node_under_noise(const struct call_node *node)
{
	return node->key.function && node->calls && node_mean_ns(node, true) < node->noise_ns;
}
