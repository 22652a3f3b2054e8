// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the stack of a thread that has not run since the kernel saw it block. */
#pragma once

#include "bpf/wire/user_copy.h"
#include "record/naming/userstacks/timed_job.h"
#include "record/naming/userstacks/userstacks.h"

struct sleeper {
	u32 tid;
	u64 switches;
	size_t copy_bytes;
	u64 unknown_registers;
	struct user_copy *copy; /* in the same block */
};

/* One block, for free(). NULL if the thread has moved on, or cannot be read. Sets @hung if the read
 * had to be given up. */
struct sleeper *sleeper_read(const struct user_stack *stack, struct timed_jobs *timed_jobs,
			     bool *hung);

/* Whether the thread has not run since it left a CPU for the time numbered @switches. */
bool thread_is_still_asleep(u32 tid, u64 switches);
