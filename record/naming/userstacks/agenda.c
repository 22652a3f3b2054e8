// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/agenda.h"

/* The answer about one most likely serves for the other. */
static bool stacks_are_alike(const struct user_stack *a, const struct user_stack *b)
{
	if (a->pid != b->pid || a->addresses[0] != b->addresses[0] || !a->copy != !b->copy)
		return false;
	return !a->copy || a->copy->address == b->copy->address;
}

void agenda_add(struct agenda *agenda, struct asking *asking, struct process *process,
		const struct user_stack *stack)
{
	struct question question = { process, stack, stack->copy,
				     stack->copy ? stack->copy_bytes : 0 };
	const size_t size_bytes = question_bytes(&question);

	for (size_t i = 0; i < agenda->count; i++)
		if (stacks_are_alike(&agenda->stacks[i], stack))
			return;
	if (agenda->count == QUESTIONS_MAX || agenda->size_bytes + size_bytes > QUESTIONS_MAX_BYTES)
		agenda_ask(agenda, asking);
	agenda->stacks[agenda->count] = *stack;
	question.stack = &agenda->stacks[agenda->count];
	agenda->questions[agenda->count++] = question;
	agenda->size_bytes += size_bytes;
}

void agenda_ask(struct agenda *agenda, struct asking *asking)
{
	/* One alone can as well wait for its turn. */
	if (agenda->count > 1)
		asking_learn(asking, agenda->questions, agenda->count);
	agenda->count = agenda->size_bytes = 0;
}
