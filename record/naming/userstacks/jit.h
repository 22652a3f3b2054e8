// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the perf-PID.map file in which a process names the code that it generates. */
#pragma once

#include "model/event.h"
#include "record/naming/userstacks/timed_job.h"

struct jit;

/* Notes where the file will be, while the process lives. @started_ns is 0 if unknown. */
struct jit *jit_new(u32 pid, u64 started_ns, struct timed_jobs *timed_jobs);
void jit_free(struct jit *jit);

/* The name of the code at @address, valid until the next call, or NULL. */
const char *jit_name(struct jit *jit, u64 address, u64 time_ns, struct timed_jobs *timed_jobs);

size_t jit_memory_bytes(const struct jit *jit);

/* Frees the names, and leaves the file unread for a while. */
void jit_unload(struct jit *jit);
