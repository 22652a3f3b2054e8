// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps pairs true where the kernel skips programs for preemption (record/load/preemption.h). krec
 * avoids such programs, so this is for --backend fentry and for machines without tracefs.
 *
 * A task that is preempted inside a program holds that program's guard, and cannot migrate. While a
 * CPU has such a task, any event of the others may be missing without a trace: an exit and the next
 * entry, say. So what they have open is given up, and calls that start meanwhile count as skipped.
 */
#pragma once

#include "bpf/lib/task.h"

/* What `migration_disabled` is in our program for switches, plus one: the least seen so far. */
u32 usual_pins;

static __always_inline bool task_is_pinned(const struct task_struct *task)
{
	u32 pins =
		bpf_core_field_exists(task->migration_disabled) ? task->migration_disabled + 1 : 1;

	if (!usual_pins || pins < usual_pins)
		usual_pins = pins;
	return pins > usual_pins;
}

static __always_inline void pairs_give_up(struct ring *ring, struct task_state *state)
{
	if (ring->guarded & GUARDED_SYSCALLS)
		state->doubts++;
	if (!(ring->guarded & GUARDED_CALLS))
		return;
	if (call_stack_is_recorded(&state->calls, &ring->calls))
		ring_count_losses(ring, SOURCE_calls, LOSS_UNMATCHED, state->calls.count);
	/* Not its count, which the task may be about to write. */
	state->calls.generation = 0;
}

static __always_inline struct ring *ring_if_guarded(void)
{
	struct ring *ring = settings.preempts ? ring_here() : NULL;

	return ring && ring->guarded ? ring : NULL;
}

static __always_inline void guards_switch_out(const struct task_struct *task,
					      struct task_state *state, bool preempted)
{
	struct ring *ring = ring_if_guarded();

	if (!ring || !state)
		return;
	if (ring->cpu.guard_holders)
		pairs_give_up(ring, state);
	state->holds_guard = task_is_pinned(task) && preempted;
	ring->cpu.guard_holders += state->holds_guard;
}

static __always_inline void guards_switch_in(struct task_state *state)
{
	struct ring *ring = ring_if_guarded();

	if (!ring || !state)
		return;
	ring->cpu.guard_holders -= state->holds_guard;
	state->holds_guard = false;
	if (!ring->cpu.guard_holders)
		return;
	pairs_give_up(ring, state);
	if (ring->guarded & GUARDED_CALLS)
		ring->calls.paused = PAUSED_BY_GUARD;
}
