// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/adoption.h"

void adoption_release(struct adoption *adoption)
{
	map_each(&adoption->names, slot)
		name_drop(slot->value);
	map_release(&adoption->names);
}

// NOLINTBEGIN(misc-no-recursion): a stack has frames, they have objects, and those only texts
static struct frame *frame_copy(struct adoption *adoption, const struct frame *frame)
{
	struct frame *copy =
		frame_intern(&adoption->into->vocabulary.pool, name_adopt(adoption, frame->object),
			     frame->offset, name_adopt(adoption, frame->symbol));

	/* The frames of a named stack were given their names, which cannot be worked out again. */
	if (frame->name.derived && !copy->name.derived)
		name_derive(copy, name_hold(name_adopt(adoption, frame->name.derived)));
	return copy;
}

static struct stack *stack_copy(struct adoption *adoption, const struct stack *stack)
{
	struct frame *frames[STACK_MAX_FRAMES];

	for (u32 i = 0; i < stack->count; i++)
		frames[i] = name_adopt(adoption, stack->frames[i]);
	return stack_intern(&adoption->into->vocabulary.pool, frames, stack->count, stack->flags);
}

static void *name_copy(struct adoption *adoption, const void *name)
{
	struct names *pool = &adoption->into->vocabulary.pool;
	const struct object *object = name;
	const struct text *text = name;

	switch (((const struct name *)name)->type) {
	case NAME_TEXT:
		return text_intern(pool, text->bytes, text->length);
	case NAME_OBJECT:
		return object_intern(pool, object->kind, name_adopt(adoption, object->path),
				     name_adopt(adoption, object->build_id));
	case NAME_FRAME:
		return frame_copy(adoption, name);
	default:
		return stack_copy(adoption, name);
	}
}

/* No name is made in the other pool meanwhile, so an address there keeps its meaning. */
void *name_adopt(struct adoption *adoption, const void *name)
{
	void *copy = map_get(&adoption->names, (uintptr_t)name);

	if (copy || !name)
		return copy;
	copy = name_copy(adoption, name);
	map_add(&adoption->names, (uintptr_t)name, copy);
	return copy;
}
// NOLINTEND(misc-no-recursion)

void value_move(struct adoption *adoption, struct value *value)
{
	if (value_is_name(*value))
		name_move(adoption, &value->text);
}

void identity_move(struct adoption *adoption, struct identity **slot)
{
	struct identity *copy = xmemdup(*slot, sizeof(*copy));

	copy->references = 1;
	copy->comm = name_hold(name_adopt(adoption, copy->comm));
	copy->cgroup = name_hold(name_adopt(adoption, copy->cgroup));
	copy->title = name_hold(name_adopt(adoption, copy->title));
	identity_drop(TAKE_LEAVING(*slot, copy));
}

struct function *function_adopt(struct adoption *adoption, const struct function *function)
{
	return functions_intern(&adoption->into->functions, name_adopt(adoption, function->name),
				name_adopt(adoption, function->object));
}

void step_key_move(struct adoption *adoption, struct step_key *key)
{
	if (key->function) {
		key->function = function_adopt(adoption, key->function);
		key->name = key->function->name;
		return;
	}
	name_move(adoption, &key->name);
	name_move(adoption, &key->place);
}

static const struct call_path *path_adopt(struct adoption *adoption, const struct call_path *path)
{
	struct call_path *copy = call_path_new(path->count);

	for (size_t i = 0; i < path->count; i++)
		copy->functions[i] = function_adopt(adoption, path->functions[i]);
	return call_path_intern(&adoption->into->functions, copy);
}

void steps_move(struct adoption *adoption, struct steps *steps)
{
	vec_each(steps, step) {
		step_key_move(adoption, &step->key);
		name_move(adoption, &step->args);
		step->via = step->via ? path_adopt(adoption, step->via) : NULL;
	}
}

const struct live_set *live_set_adopt(struct adoption *adoption, const struct live_set *set)
{
	const struct functions *from = &adoption->from->functions;
	struct live_set *copy =
		live_set_new(adoption->into->functions.all.count + from->all.count, set->wide);

	vec_each(&from->all, function)
		if (live_set_lists(set, *function))
			live_set_add(copy, function_adopt(adoption, *function)->index);
	return live_set_intern(&adoption->into->functions, copy);
}
