// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/call_paths.h"

#include "replay/spans/frames.h"

static u64 key_hash(const void *key)
{
	const struct path_key *own = key;

	return hash_mix((uintptr_t)own->name, own->error.bits);
}

static bool key_equals(const void *key, const void *other)
{
	const struct path_key *a = key, *b = other;

	return a->name == b->name && a->error.bits == b->error.bits;
}

static void key_hold(const void *key)
{
	name_hold(((const struct path_key *)key)->name);
}

static void example_add(struct path_node *node, struct text *args)
{
	for (size_t i = 0; args && i < PATH_EXAMPLES && node->args[i] != args; i++)
		if (!node->args[i])
			node->args[i] = name_hold(TAKE(args));
}

static void node_add(void *into, const void *from)
{
	struct path_node *node = into;
	const struct path_node *other = from;

	if (!node->timed)
		node->ret = other->ret;
	else if (other->timed && value_compare(node->ret, other->ret))
		node->ret = NO_VALUE;
	total_merge(&node->all, &other->all);
	node->ends += other->ends;
	node->timed |= other->timed;
	for (size_t i = 0; i < PATH_EXAMPLES; i++)
		example_add(node, other->args[i]);
}

static void node_release(void *node)
{
	name_drop(((struct path_node *)node)->key.name);
	for (size_t i = 0; i < PATH_EXAMPLES; i++)
		name_drop(((struct path_node *)node)->args[i]);
}

static const struct tree_type path_type = {
	TREE_LAYOUT(struct path_node, key), key_hash, key_equals, key_hold, node_add, node_release
};

void call_paths_init(struct call_paths *paths, const struct field_list *by, u64 interval_ns)
{
	*paths = (struct call_paths){ { *by, interval_ns, sizeof(struct path_node) } };
}

static void group_release(void *state)
{
	tree_release(&path_type, state);
}

void call_paths_release(struct call_paths *paths)
{
	groups_release(&paths->groups, group_release);
}

static struct path_node *node_pass(struct path_node *parent, const struct path_node *pass)
{
	struct path_node *node = tree_child(&path_type, parent, &pass->key);

	node_add(node, pass);
	return node;
}

static struct value error_of(struct value ret)
{
	return value_if(call_errno(ret), FORM_RESULT, -call_errno(ret));
}

/* The first to return @error, of @root and the calls beneath it. */
static const struct step *origin_find(const struct step *root, struct value error)
{
	const struct step *origin = root;

	/* Parents come first, so a later step returned earlier only if it lies beneath. */
	for (const struct step *step = root + 1; step < origin + origin->size; step++)
		if (error_of(step->ret).bits == error.bits)
			origin = step;
	return origin;
}

void call_paths_add_error(struct call_paths *paths, const struct call *call)
{
	const struct value error = error_of(call->ret);

	paths->calls += !call->recursive;
	if (!error.form || call->recursive)
		return;
	if (!call->steps) {
		paths->without_path++;
		return;
	}
	const struct step *step = call->steps, *origin = origin_find(step, error);
	struct path_node *node = groups_find(&paths->groups, &call->span)->state;
	const struct total one = { 1, call_corrected_ns(call) };

	for (;;) {
		node = node_pass(node, &(struct path_node){
					       .key = { step->key.name, error_of(step->ret) },
					       .all = one,
					       .ends = step == origin,
					       .timed = step->count,
					       .args = { step->args },
					       .ret = error_of(step->ret).form ? error_of(step->ret)
									       : step->ret });
		if (step == origin)
			return;
		for (step++; origin >= step + step->size;)
			step += step->size;
		for (size_t i = 0; step->via && i < step->via->count; i++)
			node = node_pass(node, &(struct path_node){
						       .key.name = step->via->functions[i]->name,
						       .all = one });
	}
}

void call_paths_add_callers(struct call_paths *paths, const struct span *span,
			    const struct stack *stack, u32 leaf)
{
	struct path_node *node = groups_find(&paths->groups, span)->state;
	const struct total one = { 1, span_is(span, PROPERTY_NESTS)
					      ? call_corrected_ns(call_of(span))
					      : span->duration_ns };

	paths->calls++;
	for (u32 i = leaf; i < stack->count; i++)
		node = node_pass(node,
				 &(struct path_node){ .key.name = frame_name(stack->frames[i]),
						      .all = one,
						      .ends = i + 1 == stack->count,
						      .timed = true });
}

static void group_merge(void *context UNUSED, void *into, const void *from)
{
	tree_merge(&path_type, into, from);
}

void call_paths_merge(struct call_paths *into, const struct call_paths *from)
{
	groups_merge(&into->groups, &from->groups, group_merge, NULL);
	into->calls += from->calls;
	into->without_path += from->without_path;
}
