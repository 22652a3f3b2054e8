// SPDX-License-Identifier: GPL-2.0-or-later
/* What each process had mapped, at a time that only moves forward. */
#pragma once

#include "record/naming/userstacks/jit_files.h"
#include "record/naming/userstacks/sideband.h"
#include "record/naming/userstacks/space.h"

struct process {
	u32 pid, parent_pid;
	struct space *space;
	struct jit_files *jit; /* from its first code outside a file */
	u32 number; /* by which the namer knows it; 0 until it does */
	bool is_subject; /* the namer keeps something of it */
	u32 vain_questions; /* in a row, asked ahead, whose answers could not be remembered */
	u64 listed_from_ns; /* when the kernel side began to list its script frames, or 0 */
	u64 banned_until_ns; /* since the namer died or hung on its memory or maps */
	u64 started_ns; /* its fork or exec, or 0 if that was not seen */
	u64 changed_ns; /* when its mappings last did */
	u64 exit_ns; /* of its first thread, or 0 */
	u64 gone_ns; /* when no thread was left, or 0 */
	u64 next_check_ns; /* of whether it is gone */
	u64 next_read_ns; /* of /proc/PID/maps */
	bool hung; /* a read of its memory or mappings had to be given up */
};

struct processes {
	struct files files;
	struct timed_jobs *timed_jobs;
	struct sideband *sideband; /* may be NULL */
	bool scoped;
	struct map table;
	/* Optional. It is called for one that has a number, when it ends or execs. */
	void (*forget)(void *context, const struct process *process);
	void *context;
	struct changes queue; /* in order of time; those before `applied` are spent */
	size_t applied;
	u64 known_until_ns; /* the queue has every change before this time */
	u64 blind_until_ns; /* changes before this time were lost */
};

/* @scope and @bell_fd are as in userstacks_options. After a failure it still works, from /proc
 * alone. */
bool processes_init(struct processes *processes, const struct numbers *scope, int bell_fd,
		    struct timed_jobs *timed_jobs, struct error *err);

/* Leaves the table of files, with no references to any. */
void processes_release(struct processes *processes);

/*
 * The process that had @pid at @time_ns, when its thread @tid was at @address, or 0. NULL if
 * its mappings cannot be known. Valid until the next call.
 */
struct process *processes_find(struct processes *processes, u32 pid, u32 tid, u64 time_ns,
			       u64 address);

/* When the mappings of @pid last changed before @time_ns; UINT64_MAX if that cannot be known. */
u64 processes_change_before(struct processes *processes, u32 pid, u64 time_ns);

/* Applies the changes up to @time_ns. */
void processes_advance(struct processes *processes, u64 time_ns);

/* Forgets the processes that had ended by @time_ns. */
void processes_sweep(struct processes *processes, u64 time_ns);
