// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the files in which a process names the code that it generates, and checks that they are its
 * own. */
#pragma once

#include "record/naming/userstacks/space.h"

struct jit_files;

/* Notes where its /tmp is, while the process lives. @started_ns is 0 if unknown. */
struct jit_files *jit_files_new(u32 pid, u64 started_ns, struct timed_jobs *timed_jobs);
void jit_files_free(struct jit_files *jit);

/* Its id in its own namespace, which the files are named after. */
u32 jit_files_pid(const struct jit_files *jit);

/* Descriptors of /tmp/perf-PID.map, and of the jit-PID.dump that it has mapped as a mark; or -1. */
int jit_files_open_map(struct jit_files *jit, struct timed_jobs *timed_jobs);
int jit_files_open_dump(struct jit_files *jit, const struct space *space,
			struct timed_jobs *timed_jobs);
