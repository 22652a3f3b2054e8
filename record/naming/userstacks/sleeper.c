// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/sleeper.h"

#include <sys/uio.h>

#include "base/file.h"
#include "record/procfs.h"

#define SWITCHES_KEY "voluntary_ctxt_switches:"

/* A thread that ran is either still running, or has left a CPU once more. */
bool thread_is_still_asleep(u32 tid, u64 switches)
{
	AUTO_FREE char *status = file_read_string("/proc/%u/status", procfs_number(tid));
	u64 now = 0;

	if (!status || strstr(status, "\nState:\tR"))
		return false;
	/* There are two such lines, of which one starts with "non". */
	for (char *at = status; (at = strstr(at, SWITCHES_KEY));)
		now += strtoull(at + strlen(SWITCHES_KEY), &at, 10);
	return now == switches;
}

/* The read stops at the end of the stack. It waits for the process's mmap lock. */
static void sleeper_run(void *job)
{
	struct sleeper *sleeper = job;
	struct iovec here = { sleeper->copy->memory, USER_COPY_MAX_BYTES };
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
	struct iovec there = { (void *)sleeper->copy->address, USER_COPY_MAX_BYTES };
	ssize_t got = process_vm_readv((pid_t)sleeper->tid, &here, 1, &there, 1, 0);

	if (got > 0 && thread_is_still_asleep(sleeper->tid, sleeper->switches))
		sleeper->copy_bytes = sizeof(*sleeper->copy) + (size_t)got;
}

static void set_register(struct sleeper *sleeper, unsigned number, u64 value)
{
	sleeper->copy->registers[number] = value;
	sleeper->unknown_registers &= ~(1ULL << number);
}

struct sleeper *sleeper_read(const struct user_stack *stack, struct timed_jobs *timed_jobs,
			     bool *hung)
{
	const struct user_sleep *sleep = stack->sleep;
	struct sleeper *sleeper =
		xmalloc(sizeof(*sleeper) + sizeof(*sleeper->copy) + USER_COPY_MAX_BYTES);

	*sleeper = (struct sleeper){ stack->tid, sleep->switches, .unknown_registers = ~0ULL,
				     .copy = (struct user_copy *)(sleeper + 1) };
	*sleeper->copy = (struct user_copy){ .thread_pointer = sleep->thread_pointer,
					     .switches = sleep->switches,
					     .is_32_bit = sleep->is_32_bit,
					     .address = sleep->stack_pointer };
	set_register(sleeper, REGISTER_SP, sleep->stack_pointer);
	set_register(sleeper, REGISTER_FP, sleep->frame_pointer);
	set_register(sleeper, REGISTER_LINK, sleep->link_register);
	set_register(sleeper, REGISTER_PC, stack->addresses[0]);
	*hung = !timed_job_run(timed_jobs, sleeper_run, free, sleeper);
	if (*hung)
		return NULL;
	if (!sleeper->copy_bytes)
		free(TAKE(sleeper));
	return sleeper;
}
