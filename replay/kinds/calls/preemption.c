// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/calls/preemption.h"

#include "replay/kinds/calls/call_stack.h"

/* The time in @open that is known not to be the kernel's own work. */
static u64 explained_ns(const struct open_call *open)
{
	return open->waits_ns + open->probes_ns + open->extra_ns;
}

void preemption_begin(struct call_stack *stack, u64 now_ns)
{
	const struct open_call *open = &vec_last(&stack->open);

	stack->preemption = (struct preemption){ .open_count = stack->open.count,
						 .step = stack->steps.count,
						 .start_ns = now_ns,
						 .explained_ns = explained_ns(open),
						 .children_ns = open->call.children_ns,
						 .children_cost_ns = open->call.children_cost_ns };
}

/* Makes all of a call's own time a cost of measuring. Returns what that adds. */
static u64 step_write_off(struct step *step)
{
	u64 explained = step->inside_ns;

	step_each_child(step, child)
		explained += child->total_ns + child->outside_ns;

	const u64 own_ns = step->total_ns - MIN(explained, step->total_ns);

	step->inside_ns += own_ns;
	step->corrected_ns = 0;
	return own_ns;
}

void preemption_end(struct call_stack *stack)
{
	const struct preemption was = TAKE_LEAVING(stack->preemption, (struct preemption){ 0 });
	struct open_call *open = &vec_last(&stack->open);
	const u64 end_ns = MAX(stack->last_ns, stack->charged_ns);
	const u64 explained_until_ns = was.start_ns + explained_ns(open) - was.explained_ns;
	u64 in_steps_ns = 0;

	if (!was.by_recorder || was.blocked || end_ns <= explained_until_ns)
		return;
	if (open->step != NO_STEP)
		for (size_t i = MAX(was.step, open->step + 1); i < stack->steps.count; i++)
			if (stack->steps.items[i].key.type == STEP_CALL)
				in_steps_ns += step_write_off(&stack->steps.items[i]);
	in_steps_ns = MIN(in_steps_ns, end_ns - explained_until_ns);
	open->probes_ns += in_steps_ns;
	open->extra_ns += end_ns - explained_until_ns - in_steps_ns;
	open->call.children_cost_ns =
		was.children_cost_ns + open->call.children_ns - was.children_ns;
}
