// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/call_tree.h"

#include <math.h>

u64 step_tree_hash(const void *key)
{
	return step_key_hash(key);
}

bool step_tree_equals(const void *key, const void *other)
{
	return step_key_equals(key, other);
}

void step_tree_hold(const void *key)
{
	step_key_hold(key);
}

static void node_add(void *into, const void *from)
{
	struct call_node *node = into;
	const struct call_node *other = from;

	node->calls += other->calls;
	node->total_ns += other->total_ns;
	node->inside_ns += other->inside_ns;
	node->outside_ns += other->outside_ns;
	node->roots += other->roots;
}

static void node_release(void *node)
{
	step_key_drop(&((struct call_node *)node)->key);
}

static const struct tree_type call_type = { TREE_LAYOUT(struct call_node, key),
					    step_tree_hash,
					    step_tree_equals,
					    step_tree_hold,
					    node_add,
					    node_release };

const struct call_node *node_find(const struct call_node *node, const struct step_key *key)
{
	return tree_find(&call_type, node, key);
}

struct call_node *node_child(struct call_node *node, const struct step_key *key)
{
	return tree_child(&call_type, node, key);
}

struct merging {
	const struct live_set *live;
	u64 root; /* the number of this call of the root */
};

static void step_merge(const struct merging *merging, struct call_node *node,
		       const struct step *step);

static void children_merge(const struct merging *merging, struct call_node *node,
			   const struct step *step)
{
	step_each_child(step, child) {
		if (LIKELY(!child->key.function ||
			   live_set_has(merging->live, child->key.function))) {
			step_merge(merging, node_child(node, &child->key), child);
			continue;
		}
		/* It was probed for only a part of this call, so here it counts as not probed. */
		node->inside_ns += child->inside_ns + child->outside_ns;
		children_merge(merging, node, child);
	}
}

static void step_merge(const struct merging *merging, struct call_node *node,
		       const struct step *step)
{
	node->calls += step->count;
	node->total_ns += step->total_ns;
	node->inside_ns += step->inside_ns;
	node->outside_ns += step->outside_ns;
	node->roots += node->last_root != merging->root;
	node->last_root = merging->root;
	if (step->size > 1)
		children_merge(merging, node, step);
}

static void share_add(struct call_tree *tree, struct live_share share)
{
	size_t at = tree->shares.count;

	while (at && tree->shares.items[at - 1].set != share.set)
		at--;
	if (!at) {
		vec_push(&tree->shares, share);
		return;
	}
	tree->shares.items[at - 1].calls += share.calls;
	tree->shares.items[at - 1].total_ns += share.total_ns;
}

bool call_tree_add(struct call_tree *tree, const struct call *call)
{
	if (!tree->root.key.name)
		tree->root.key =
			(struct step_key){ STEP_CALL, call->function, call->function->name };
	if (call->span.partial) {
		tree->partial_calls++;
		tree->partial_ns += span_counted_ns(&call->span);
	} else if (!call->steps) {
		tree->broken_calls++;
	} else if (call->recursive) {
		tree->recursive_calls++;
	} else {
		step_merge(&(struct merging){ call->live, tree->root.calls + 1 }, &tree->root,
			   call->steps);
		share_add(tree, (struct live_share){ call->live, 1, call->span.duration_ns });
		tree->uncalibrated_calls += !call->calibrated;
		tree->noise_ns = MAX(tree->noise_ns, call->noise_ns);
		return true;
	}
	return false;
}

void call_tree_merge(struct call_tree *into, const struct call_tree *from)
{
	if (!into->root.key.name) {
		into->root.key = from->root.key;
		step_key_hold(&into->root.key);
	}
	tree_merge(&call_type, &into->root, &from->root);
	vec_each(&from->shares, share)
		share_add(into, *share);
	into->sampled |= from->sampled;
	into->partial_calls += from->partial_calls;
	into->partial_ns += from->partial_ns;
	into->broken_calls += from->broken_calls;
	into->recursive_calls += from->recursive_calls;
	into->uncalibrated_calls += from->uncalibrated_calls;
	into->noise_ns = MAX(into->noise_ns, from->noise_ns);
}

static u64 less(u64 amount, u64 part)
{
	return amount - MIN(part, amount);
}

static void node_split(struct call_node *node)
{
	u64 waits_ns = 0, whole_waits_ns = 0;

	memset(node->own_ns, 0, sizeof(node->own_ns));
	memset(node->whole_ns, 0, sizeof(node->whole_ns));
	node->self_ns = node->total_ns;
	vec_each(&node->children, slot) {
		struct call_node *child = *slot;

		node_split(child);
		for (enum step_type type = STEP_CALL + 1; type < STEP_TYPE_COUNT; type++) {
			node->whole_ns[type] += child->whole_ns[type];
			whole_waits_ns += child->whole_ns[type];
		}
		if (child->key.type == STEP_CALL) {
			node->self_ns = less(node->self_ns, child->total_ns);
		} else {
			node->own_ns[child->key.type] += child->total_ns;
			waits_ns += child->total_ns;
		}
	}
	node->own_ns[node->key.type] = less(node->self_ns, waits_ns);
	node->whole_ns[node->key.type] = less(node->total_ns, whole_waits_ns);
}

/*
 * A probe's cost is taken from CPU time alone. Sums are corrected, not single calls, so that their
 * errors cancel; and a function never comes out shorter than those beneath it.
 */
static void node_correct(const struct call_tree *tree, struct call_node *node)
{
	bool is_call = node->key.type == STEP_CALL;
	u64 own_cost_ns = node->inside_ns, own_recorder_ns = 0, children_cpu_ns = 0;

	node->cost_ns = is_call ? node->inside_ns : 0;
	node->recorder_ns = is_call ? 0 : node->inside_ns;
	node->probed = node->key.function ? node->calls : 0;
	vec_each(&node->children, slot) {
		struct call_node *child = *slot;

		node_correct(tree, child);
		node->cost_ns += child->cost_ns + child->outside_ns;
		node->probed += child->probed;
		node->recorder_ns += child->recorder_ns;
		own_cost_ns += child->outside_ns;
		own_recorder_ns += child->key.type == STEP_CALL ? 0 : child->recorder_ns;
		children_cpu_ns += child->corrected_cpu_ns;
	}
	node->corrected_cpu_ns =
		MAX(less(node->whole_ns[STEP_CALL], node->cost_ns), children_cpu_ns);
	node->corrected_total_ns = node->total_ns - node->whole_ns[STEP_CALL] - node->recorder_ns +
				   node->corrected_cpu_ns;
	node->corrected_self_ns =
		node->self_ns - own_recorder_ns - MIN(own_cost_ns, node->own_ns[STEP_CALL]);
	if (node->calls)
		node->noise_ns = (u64)((double)tree->noise_ns *
				       sqrt((double)node->probed / (double)node->calls));
}

struct shares {
	VEC_MEMBERS(const struct live_share *);
};

/* A node can appear only while its own probe and those of its callers are live. */
static void node_share(struct call_node *node, const struct shares *callers)
{
	AUTO_VEC struct shares own = { 0 };

	node->live_roots = node->live_root_ns = 0;
	vec_each(callers, share) {
		if (node->key.function && !live_set_has((*share)->set, node->key.function))
			continue;
		node->live_roots += (*share)->calls;
		node->live_root_ns += (*share)->total_ns;
		vec_push(&own, *share);
	}
	vec_each(&node->children, child)
		node_share(*child, &own);
}

static void node_share_sampled(struct call_node *node, u64 root_ns)
{
	node->live_root_ns = root_ns;
	vec_each(&node->children, child)
		node_share_sampled(*child, root_ns);
}

void call_tree_finish(struct call_tree *tree)
{
	AUTO_VEC struct shares all = { 0 };

	node_split(&tree->root);
	node_correct(tree, &tree->root);
	vec_each(&tree->shares, share)
		vec_push(&all, share);
	if (tree->sampled)
		node_share_sampled(&tree->root, tree->root.total_ns);
	else
		node_share(&tree->root, &all);
}

void call_tree_release(struct call_tree *tree)
{
	tree_release(&call_type, &tree->root);
	vec_release(&tree->shares);
	*tree = (struct call_tree){ 0 };
}
