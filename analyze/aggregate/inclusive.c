// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/inclusive.h"

#include "replay/spans/frames.h"

#define FRAME_FIELDS FIELD_SET(HAS(name), HAS(function), HAS(object))

struct stack_time {
	struct stack *stack; /* named, and held */
	u64 time_ns;
};

struct inclusive {
	struct map stacks; /* of the group's own samples */
	u64 time_ns, whole_ns;
	const struct stack_time *counted; /* the last, so that recursion counts once */
};

static bool is_profile(struct kinds kinds)
{
	return kinds_are(kinds, PROPERTY_SAMPLE);
}

static void stack_time_add(void *state, struct stack *stack, u64 time_ns)
{
	struct map *stacks = &((struct inclusive *)state)->stacks;
	struct stack_time *sum = map_get(stacks, (uintptr_t)stack);

	if (!sum) {
		sum = xcalloc(1, sizeof(*sum));
		sum->stack = name_hold(stack);
		map_add(stacks, (uintptr_t)stack, sum);
	}
	sum->time_ns += time_ns;
}

static void inclusive_add(void *state, const struct span *span)
{
	stack_time_add(state, stack_named(span->stack), span_counted_ns(span));
}

static void inclusive_merge(void *into, const void *from)
{
	map_each(&((const struct inclusive *)from)->stacks, slot) {
		const struct stack_time *sum = slot->value;

		stack_time_add(into, sum->stack, sum->time_ns);
	}
}

static void inclusive_move(void *state, struct adoption *adoption)
{
	map_each(&((struct inclusive *)state)->stacks, slot)
		name_move(adoption, &((struct stack_time *)slot->value)->stack);
}

static void inclusive_fill(const void *state, const struct stats *stats UNUSED,
			   u64 elapsed_ns UNUSED, struct table *table)
{
	const struct inclusive *inclusive = state;

	table_add(table, value_of(FORM_TIME, inclusive->time_ns));
	table_add(table, value_share(inclusive->time_ns, inclusive->whole_ns));
}

static void inclusive_release(void *state)
{
	struct map *stacks = &((struct inclusive *)state)->stacks;

	map_each(stacks, slot)
		name_drop(((struct stack_time *)slot->value)->stack);
	map_release_values(stacks);
}

const struct top_extension inclusive_extension = {
	.applies = is_profile,
	.fields = FIELD_SET(HAS(stack)),
	.columns = (const struct table_column[]){ { "inclusive_ns",
						    SHOW_DATA_ONLY | SHOW_BREAKS_TIES },
						  { "inclusive_share", 0, "INCLUSIVE" },
						  { 0 } },
	.state_bytes = sizeof(struct inclusive),
	.add = inclusive_add,
	.merge = inclusive_merge,
	.move = inclusive_move,
	.fill = inclusive_fill,
	.release = inclusive_release,
};

static struct inclusive *inclusive_of(const struct group *group, size_t offset)
{
	return (struct inclusive *)((char *)group->state + offset);
}

static void count_once(struct inclusive *inclusive, const struct stack_time *sum)
{
	if (inclusive->counted != sum)
		inclusive->time_ns += sum->time_ns;
	inclusive->counted = sum;
}

/* The group that a sample of @group would be in, if @frame were its leaf. */
static struct group *group_of_caller(struct groups *groups, const struct group *group,
				     struct frame *frame)
{
	struct value keys[FIELD_LIST_MAX];

	for (unsigned i = 0; i < groups->by.count; i++) {
		const struct field_info *field = groups->by.items[i];

		keys[i] = group->keys[i];
		if (field_set_has(&FRAME_FIELDS, field))
			keys[i] = value_text(field == FIELD_OF(object) ? object_name(frame->object)
								       : frame_name(frame));
	}
	return groups_with_keys(groups, group->interval_start_ns, keys);
}

static u64 spread_group(struct groups *groups, const struct group *group, size_t offset)
{
	bool by_frame = field_sets_meet(field_list_set(&groups->by), FRAME_FIELDS);
	u64 own_ns = 0;

	map_each(&inclusive_of(group, offset)->stacks, slot) {
		const struct stack_time *sum = slot->value;

		own_ns += sum->time_ns;
		count_once(inclusive_of(group, offset), sum);
		for (u32 i = 1; by_frame && sum->stack && i < sum->stack->count; i++) {
			struct frame *frame = sum->stack->frames[i];

			if (!frame_is_mark(frame))
				count_once(
					inclusive_of(group_of_caller(groups, group, frame), offset),
					sum);
		}
	}
	return own_ns;
}

void inclusive_settle(struct summary *summary)
{
	struct groups *groups = &summary->groups;

	vec_each(&summary->extras, extra) {
		u64 whole_ns = 0;

		if (extra->extension != &inclusive_extension)
			continue;
		for (size_t i = 0, sampled = groups->all.count; i < sampled; i++)
			whole_ns += spread_group(groups, groups->all.items[i], extra->offset);
		vec_each(&groups->all, group)
			inclusive_of(*group, extra->offset)->whole_ns = whole_ns;
	}
}
