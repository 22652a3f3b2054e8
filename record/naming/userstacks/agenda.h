// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stacks that the namer will soon be needed for. To wake it and be woken costs several times as
 * much as a walk, so they go in one message, ahead of their turn, and the answers are remembered.
 */
#pragma once

#include "record/naming/userstacks/asking.h"

/* All zeros is an empty one. */
struct agenda {
	struct question questions[QUESTIONS_MAX];
	struct user_stack stacks[QUESTIONS_MAX];
	size_t count, size_bytes;
};

/* The process, and what @stack points to, must last until agenda_ask(). */
void agenda_add(struct agenda *agenda, struct asking *asking, struct process *process,
		const struct user_stack *stack);
void agenda_ask(struct agenda *agenda, struct asking *asking);
