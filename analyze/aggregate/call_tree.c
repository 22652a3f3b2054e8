// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/call_tree.h"

#include <math.h>

/* Outliers are at most one call in so many, and raise the mean to twice the median. */
#define OUTLIER_PART 10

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
	node->untimed_ns += other->untimed_ns;
	node->own_cost_ns += other->own_cost_ns;
	node->chance_ns += other->chance_ns;
	histogram_merge(&node->each, &other->each);
	histogram_merge(&node->each_corrected, &other->each_corrected);
	node->roots += other->roots;
}

static void node_release(void *node)
{
	step_key_drop(&((struct call_node *)node)->key);
	histogram_release(&((struct call_node *)node)->each);
	histogram_release(&((struct call_node *)node)->each_corrected);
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
	struct call_tree *tree;
	u64 root; /* the number of this call of the root */
};

static void node_pass(const struct merging *merging, struct call_node *node,
		      const struct step *step)
{
	node->total_ns += step->total_ns;
	node->roots += node->last_root != merging->root;
	node->last_root = merging->root;
}

/* The node for @step, beneath those of the functions that led to it. */
static struct call_node *node_reach(const struct merging *merging, struct call_node *node,
				    const struct step *step)
{
	for (size_t i = 0; UNLIKELY(step->via) && i < step->via->count; i++) {
		const struct function *function = step->via->functions[i];

		node = node_child(node, &(struct step_key){ STEP_CALL, function, function->name });
		node_pass(merging, node, step);
		node->untimed_ns += step->total_ns;
	}
	return node_child(node, &step->key);
}

static void step_merge(const struct merging *merging, struct call_node *node,
		       const struct step *step)
{
	node_pass(merging, node, step);
	node->calls += step->count;
	node->untimed_ns += step->count ? 0 : step->total_ns;
	node->own_cost_ns += (s64)step->inside_ns;
	node->chance_ns += step->by_chance ? step->total_ns - step->inside_ns : 0;
	if (merging->tree->distributions && step->count) {
		bool single = LIKELY(step->count == 1);

		histogram_add(&node->each, single ? step->total_ns : step->total_ns / step->count);
		histogram_add(&node->each_corrected,
			      single ? step->corrected_ns : step->corrected_ns / step->count);
	}
	step_each_child(step, child) {
		merging->tree->unchecked |= child->unchecked;
		node->own_cost_ns += (s64)child->outside_ns;
		step_merge(merging, node_reach(merging, node, child), child);
	}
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
		struct merging merging = { tree, call_tree_calls(tree) + 1 };

		step_merge(&merging,
			   call->unsettled || call->rough ? &tree->unsettled : &tree->root,
			   call->steps);
		share_add(tree, (struct live_share){ call->live, 1 });
		tree->uncalibrated_calls += !call->calibrated;
		tree->noise_ns = MAX(tree->noise_ns, call->noise_ns);
		return true;
	}
	return false;
}

static void nodes_move(struct call_node *root, struct adoption *adoption)
{
	AUTO_VEC struct tree_nodes nodes = tree_list(root);

	vec_each(&nodes, node)
		step_key_move(adoption, &((struct call_node *)*node)->key);
}

void call_tree_move(struct call_tree *tree, struct adoption *adoption)
{
	nodes_move(&tree->root, adoption);
	nodes_move(&tree->unsettled, adoption);
	vec_each(&tree->shares, share)
		share->set = live_set_adopt(adoption, share->set);
}

void call_tree_merge(struct call_tree *into, const struct call_tree *from)
{
	if (!into->root.key.name) {
		into->root.key = from->root.key;
		step_key_hold(&into->root.key);
	}
	tree_merge(&call_type, &into->root, &from->root);
	tree_merge(&call_type, &into->unsettled, &from->unsettled);
	into->unchecked |= from->unchecked;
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
	u64 children_cpu_ns = 0, children_ns = 0, stalls_ns = 0;

	node->cost_ns = node->key.type == STEP_CALL ? node->own_cost_ns : 0;
	node->recorder_ns = node->key.type == STEP_RUNQ ? (u64)node->own_cost_ns : 0;
	node->probed = node->key.function ? node->calls : 0;
	vec_each(&node->children, slot) {
		struct call_node *child = *slot;

		node_correct(tree, child);
		node->cost_ns += child->cost_ns;
		node->probed += child->probed;
		node->recorder_ns += child->recorder_ns;
		children_cpu_ns += child->corrected_cpu_ns;
		stalls_ns += child->corrected_total_ns - child->corrected_cpu_ns;
		children_ns += child->key.type == STEP_CALL ? child->corrected_total_ns : 0;
	}
	if (node->key.type != STEP_CALL) {
		node->corrected_total_ns = node->corrected_self_ns =
			(u64)MAX((s64)node->total_ns - node->own_cost_ns, 0);
		return;
	}
	node->corrected_cpu_ns =
		(u64)MAX((s64)node->whole_ns[STEP_CALL] - node->cost_ns, (s64)children_cpu_ns);
	node->corrected_own_cpu_ns = node->corrected_cpu_ns - children_cpu_ns;
	node->corrected_total_ns = node->corrected_cpu_ns + stalls_ns;
	node->corrected_self_ns = node->corrected_total_ns - children_ns;
	if (node->calls)
		node->noise_ns = (u64)((double)tree->noise_ns *
				       sqrt((double)node->probed / (double)node->calls));
}

/* Sets the cost in @node so that each of its calls ran as long as those of @settled, if any. */
static void node_settle(struct call_node *node, const struct call_node *settled)
{
	enum step_type type = node->key.type;

	if (settled->calls && node->calls && (type == STEP_CALL || type == STEP_INTERRUPT))
		node->own_cost_ns =
			(s64)node->own_ns[type] -
			(s64)((double)((s64)settled->own_ns[type] - settled->own_cost_ns) *
			      (double)node->calls / (double)settled->calls);
	if (settled->calls)
		histogram_release(&node->each_corrected);
	vec_each(&node->children, child) {
		const struct call_node *peer = node_find(settled, &(*child)->key);

		if (peer)
			node_settle(*child, peer);
	}
}

/* What the nodes leave unexplained, as where they had other probes, is the root's own. */
static void unsettled_merge(struct call_tree *tree)
{
	struct call_node *root = &tree->root, *unsettled = &tree->unsettled;

	if (root->calls) {
		node_split(root);
		node_split(unsettled);
		node_settle(unsettled, root);
		node_correct(tree, root);
		node_correct(tree, unsettled);
		unsettled->own_cost_ns += (s64)unsettled->whole_ns[STEP_CALL] - unsettled->cost_ns -
					  (s64)((double)root->corrected_cpu_ns *
						(double)unsettled->calls / (double)root->calls);
	}
	tree->unsettled_calls += unsettled->calls;
	tree_merge(&call_type, root, unsettled);
	tree_release(&call_type, unsettled);
	*unsettled = (struct call_node){ 0 };
}

/* Probes stretch a call, so more interrupts fall in it by chance: @probes_share of them. */
static void chance_discount(struct call_node *node, double probes_share)
{
	u64 left_ns = (u64)MAX((s64)node->total_ns - node->own_cost_ns, 0);

	node->own_cost_ns += (s64)((double)MIN(node->chance_ns, left_ns) * probes_share);
	vec_each(&node->children, child)
		chance_discount(*child, probes_share);
}

static void node_share(const struct call_tree *tree, struct call_node *node)
{
	node->live_roots = 0;
	vec_each(&tree->shares, share)
		if (node->key.function && live_set_has(share->set, node->key.function))
			node->live_roots += share->calls;
	vec_each(&node->children, child)
		node_share(tree, *child);
}

void call_tree_finish(struct call_tree *tree)
{
	if (tree->unsettled.calls)
		unsettled_merge(tree);
	node_split(&tree->root);
	node_correct(tree, &tree->root);
	if (tree->root.whole_ns[STEP_INTERRUPT] && tree->root.whole_ns[STEP_CALL]) {
		chance_discount(&tree->root,
				1 - (double)tree->root.corrected_cpu_ns /
						(double)tree->root.whole_ns[STEP_CALL]);
		node_correct(tree, &tree->root);
	}
	node_share(tree, &tree->root);
}

u64 node_mean_ns(const struct call_node *node, bool corrected)
{
	u64 timed_ns = node->total_ns - node->untimed_ns, calls = node->calls;

	if (corrected)
		timed_ns = !node->untimed_ns ? node->corrected_total_ns
					     : histogram_mean(&node->each_corrected) * calls;
	return calls ? timed_ns / calls + (timed_ns % calls >= calls - calls / 2) : 0;
}

u64 node_outliers(const struct call_node *node)
{
	const struct histogram *each = &node->each_corrected;
	u64 holders = histogram_half_holders(each);

	return holders <= each->count / OUTLIER_PART &&
			       MIN(histogram_mean(each), node_mean_ns(node, true)) >
				       2 * MAX(histogram_percentile(each, 500), node->noise_ns)
		       ? holders
		       : 0;
}

void call_tree_release(struct call_tree *tree)
{
	tree_release(&call_type, &tree->root);
	tree_release(&call_type, &tree->unsettled);
	vec_release(&tree->shares);
	*tree = (struct call_tree){ 0 };
}
