// SPDX-License-Identifier: GPL-2.0-or-later
/* /proc by the recorder's own process ids, even where it was mounted for an outer namespace. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"
#include "model/event.h"

/* The number under which /proc lists the process @pid, or 0. */
u32 procfs_number(u32 pid);

/* Opens /proc/PID/@name, or that of another thread if the first has exited. */
int procfs_open(u32 pid, const char *name, int flags);

/* Opens @path without leaving the root directory of the process @pid, or of the recorder for 0. */
int procfs_open_in_root(u32 pid, const char *path, int flags);

/* Opens for reading what the O_PATH descriptor @fd refers to. */
int procfs_reopen(int fd);

/* The first and last numbers on a line of /proc/PID/status, such as "Uid". Either may be NULL. */
bool procfs_status(u32 pid, const char *key, u64 *first, u64 *last);

#define STAT_STATE 3
#define STAT_START_TIME 22

/* The text of /proc/PID/stat from its field with this @number on, or "". @stat may be NULL. */
const char *procfs_stat_field(const char *stat, unsigned number);

/* Appends the ids of the threads of @pid, or of all processes for 0. */
void procfs_list(u32 pid, struct numbers *ids);
