// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder tells the source `syscalls`, and what that keeps for each task. */
#pragma once

#include "model/events.h"

/* One for each id, and a last one for all ids beyond. */
struct syscall_plan {
	u8 selected;
	u8 argument_count;
	u8 strings; /* a bit for each argument that is one */
	u8 replaces_memory; /* as a successful exec does */
};

struct syscall_plans {
	struct syscall_plan plans[SYSCALL_IDS + 1];
};

enum syscall_phase {
	PHASE_NONE,
	PHASE_OPEN, /* its entry is recorded */
	PHASE_UNREAD, /* the same, but for some strings */
	PHASE_OUTSIDE, /* the task entered it outside the scope */
};

struct task_syscall {
	u16 phase;
	u16 plan;
	u8 recorded; /* counts the entries */
	u8 doubts; /* the task's, at the entry */
	u64 unread[SYSCALL_MAX_TEXTS]; /* the strings' addresses, or 0 */
};
