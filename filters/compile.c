// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps are made from the last to the first, so that each one's successors are already known. */
#include "filters/program.h"

struct exits {
	u32 yes, no, absent;
};

struct interval {
	s64 low, high;
};

struct intervals {
	VEC_MEMBERS(struct interval);
};

static void field_note(struct filter *filter, size_t id)
{
	if (id < FIELD_COUNT)
		filter->fields.has[id] = true;
}

static u32 field_id(const struct node *node)
{
	return node->is_field ? node->field->id : 0;
}

static u32 emit(struct filter *filter, const struct node *origin, struct filter_step step,
		struct exits exits)
{
	step.yes = exits.yes;
	step.no = exits.no;
	step.absent = exits.absent;
	if (step_reads_field(&step))
		field_note(filter, step.field);
	if (step.opcode == FILTER_SAME_TEXT)
		field_note(filter, (size_t)step.low);
	vec_push(&filter->steps, step);
	vec_push(&filter->origins, origin);
	return (u32)filter->steps.count - 1;
}

static struct exits inverted(struct exits exits)
{
	return (struct exits){ exits.no, exits.yes, exits.absent };
}

/* Leaves the value of @node in @slot and goes on to @next. */
static u32 value_compile(struct filter *filter, const struct node *node, u16 slot, u32 next,
			 u32 absent)
{
	struct filter_step step = { .slot = slot, .field = field_id(node), .low = node->value };
	struct exits exits = { next, next, absent };

	if (node_is_leaf(node)) {
		step.opcode = node->is_field ? FILTER_LOAD : FILTER_CONSTANT;
		return emit(filter, node, step, exits);
	}
	step.opcode = (u8)operator_info(node->type)->opcode;
	next = value_compile(filter, node_right(node), slot + 1, emit(filter, node, step, exits),
			     absent);
	if (node->children.count > 1)
		return value_compile(filter, node_left(node), slot, next, absent);
	step = (struct filter_step){ .opcode = FILTER_CONSTANT, .slot = slot };
	return emit(filter, node, step, (struct exits){ next, next, absent });
}

static int interval_compare(const void *a, const void *b)
{
	return COMPARE(((const struct interval *)a)->low, ((const struct interval *)b)->low);
}

/* A binary search of sorted, disjoint @ranges for the number in the first slot. */
static u32 search_compile(struct filter *filter, const struct node *test,
			  const struct interval *ranges, size_t count, struct exits exits)
{
	struct filter_step step = { FILTER_WITHIN, .low = ranges->low, .high = ranges->high };
	size_t half = count / 2;

	if (half) {
		step = (struct filter_step){ FILTER_WITHIN, .low = ranges[half].low,
					     .high = INT64_MAX };
		u32 upper = search_compile(filter, test, ranges + half, count - half, exits);

		exits.no = search_compile(filter, test, ranges, half, exits);
		exits.yes = upper;
	}
	return emit(filter, test, step, exits);
}

static u32 ranges_compile(struct filter *filter, const struct node *subject,
			  const struct interval *ranges, size_t count, struct exits exits)
{
	if (count == 1 && subject->is_field) {
		struct filter_step step = { FILTER_FIELD_WITHIN, field_id(subject),
					    .low = ranges->low, .high = ranges->high };

		return emit(filter, subject, step, exits);
	}
	return value_compile(filter, subject, 0,
			     search_compile(filter, subject, ranges, count, exits), exits.absent);
}

static u32 set_compile(struct filter *filter, const struct node *test, struct exits exits)
{
	AUTO_VEC struct intervals ranges = { 0 };
	size_t last = 0;

	vec_reserve(&ranges, test->children.count);
	for (size_t i = 1; i < test->children.count; i++) {
		const struct node *member = test->children.items[i];
		bool is_range = member->type == TOKEN_DOTS;

		vec_push(&ranges,
			 (struct interval){ (is_range ? node_left(member) : member)->value,
					    (is_range ? node_right(member) : member)->value });
	}
	vec_sort(&ranges, interval_compare);
	vec_each(&ranges, range) {
		if (range->low > ranges.items[last].high)
			ranges.items[++last] = *range;
		else
			ranges.items[last].high = MAX(ranges.items[last].high, range->high);
	}
	return ranges_compile(filter, node_left(test), ranges.items, last + 1, exits);
}

/* @opcode is FILTER_EQUAL, FILTER_LESS or FILTER_GREATER. */
static u32 order_compile(struct filter *filter, const struct node *test, enum filter_opcode opcode,
			 struct exits exits)
{
	const struct node *left = node_left(test), *right = node_right(test);

	if (node_is_leaf(right) && !right->is_field) {
		/* x < 5 is the opposite of x in 5..MAX, which needs no 5 - 1 that might overflow.
		 */
		struct interval range = { opcode == FILTER_GREATER ? INT64_MIN : right->value,
					  opcode == FILTER_LESS ? INT64_MAX : right->value };

		return ranges_compile(filter, left, &range, 1,
				      opcode == FILTER_EQUAL ? exits : inverted(exits));
	}

	u32 next = emit(filter, test, (struct filter_step){ (u8)opcode }, exits);

	return value_compile(filter, left, 0, value_compile(filter, right, 1, next, exits.absent),
			     exits.absent);
}

static u32 text_compile(struct filter *filter, const struct node *test, struct exits exits)
{
	struct filter_step step = { FILTER_SAME_TEXT, field_id(node_left(test)),
				    .low = field_id(node_right(test)) };

	if (test->pattern)
		step.opcode = test->type == TOKEN_HAS ? FILTER_HAS : FILTER_MATCHES;
	return emit(filter, test, step, exits);
}

static u32 comparison_compile(struct filter *filter, const struct node *test, struct exits exits)
{
	static const struct {
		enum filter_opcode opcode;
		bool inverts;
	} table[TOKEN_TYPE_COUNT] = {
		[TOKEN_EQUAL] = { FILTER_EQUAL },     [TOKEN_UNEQUAL] = { FILTER_EQUAL, true },
		[TOKEN_LESS] = { FILTER_LESS },	      [TOKEN_AT_LEAST] = { FILTER_LESS, true },
		[TOKEN_GREATER] = { FILTER_GREATER }, [TOKEN_AT_MOST] = { FILTER_GREATER, true },
		[TOKEN_IN] = { FILTER_WITHIN },	      [TOKEN_NOT_IN] = { FILTER_WITHIN, true },
	};
	const struct node *subject = node_left(test);

	if (table[test->type].inverts)
		exits = inverted(exits);
	if (subject->is_field && subject->field->type >= VALUE_TEXT)
		return text_compile(filter, test, exits);
	if (table[test->type].opcode == FILTER_WITHIN)
		return set_compile(filter, test, exits);
	return order_compile(filter, test, table[test->type].opcode, exits);
}

u32 condition_compile(struct filter *filter, const struct node *condition, u32 yes, u32 no)
{
	struct exits exits = { yes, no, no };

	if (node_is_leaf(condition) && !condition->is_field)
		return condition->value ? yes : no;
	if (node_is_leaf(condition))
		return ranges_compile(filter, condition, &(struct interval){ 0, 0 }, 1,
				      inverted(exits));
	if (node_precedence(condition) == PRECEDENCE_COMPARISON)
		return comparison_compile(filter, condition, exits);
	if (condition->type == TOKEN_NOT)
		return condition_compile(filter, node_left(condition), exits.no, exits.yes);

	u32 *next = condition->type == TOKEN_AND ? &exits.yes : &exits.no;

	for (size_t i = condition->children.count; i--;)
		*next = condition_compile(filter, condition->children.items[i], exits.yes,
					  exits.no);
	return *next;
}
