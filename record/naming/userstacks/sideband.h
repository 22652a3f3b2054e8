// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows mmap, exec, fork and exit, with a thread that soon pins each mapped file. */
#pragma once

#include "base/error.h"
#include "record/naming/userstacks/changes.h"

struct sideband;

/* A BPF program or trampoline. */
struct kernel_code {
	u64 start, size_bytes;
	u64 loaded_ns, unloaded_ns; /* 0 if not seen */
	u32 loader_pid;
	char name[128];
};

/*
 * Follows the processes in @pids and their descendants, or all if there are none. @bell_fd is a BPF
 * ring buffer that gets a record when one of them has started a program.
 */
struct sideband *sideband_new(struct files *files, const struct numbers *pids, int bell_fd,
			      struct error *err);
void sideband_free(struct sideband *sideband);

/* Appends, in no order, every change before the time that it returns, and maybe some later. */
u64 sideband_take(struct sideband *sideband, struct changes *changes);

/*
 * Any thread may call these two, and neither waits for a file. The first returns a time. The second
 * is then no earlier than the last change before it, to process @pid.
 */
u64 sideband_peek(struct sideband *sideband);
u64 sideband_changed_ns(const struct sideband *sideband, u32 pid);

/* What was at @address at @time_ns, if a followed process has since unloaded it. */
bool sideband_departed_code(struct sideband *sideband, u64 address, u64 time_ns,
			    struct kernel_code *found);

/* The events of a whole CPU die when it goes offline, so this opens another. */
void sideband_cpu_online(struct sideband *sideband, int cpu, u64 since_ns);
/* Whether there has been any CHANGE_LOSS. */
bool sideband_overflowed(const struct sideband *sideband);

/*
 * The machine's first event on a task waits for an RCU grace period, and the kernel then stays
 * ready for a second. This has another thread do that waiting, ahead of sideband_new().
 */
void sideband_warm_up(void);
