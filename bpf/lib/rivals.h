// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who had the CPU while a thread waited for it. The task that leaves may have run for only a
 * moment, after another had most of the wait, so each CPU also remembers its last long run.
 */
#pragma once

#include "bpf/lib/task.h"

#define RIVAL_FROM_NS 50000
#define LONG_RUN_NS 200000

/* At every switch. The scheduler's own account of CPU time saves reading the clock. */
static __always_inline void runner_note(struct last_runner *runner,
					const struct task_struct *leaving,
					const struct task_state *state,
					const struct task_struct *coming)
{
	u64 run_ns = leaving->se.sum_exec_runtime - runner->entered_ns;

	runner->entered_ns = coming->se.sum_exec_runtime;
	if (!state || state->flags & TASK_IDLE)
		*runner = (struct last_runner){ .entered_ns = runner->entered_ns };
	else if (run_ns >= LONG_RUN_NS)
		*runner = (struct last_runner){ state->task, 0, runner->entered_ns, state->key };
	else
		runner->since_ns += run_ns;
}

/* The key of the rival of a wait of @waited_ns that ends now, or 0. The leaving task is current. */
GLOBAL_FUNCTION int rival_find(u64 waited_ns)
{
	struct ring *ring = ring_here();

	if (!ring)
		return 0;

	const struct last_runner *runner = &ring->cpu.runner;
	bool is_runner = runner->since_ns < waited_ns / 2;
	struct task_state *rival = task_find(is_runner ? runner->task : bpf_get_current_task());

	if (!rival || rival->flags & TASK_IDLE ||
	    (is_runner && (!runner->key || rival->key != runner->key)))
		return 0;
	return task_key(rival);
}
