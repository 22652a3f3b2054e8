// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A kernel that preempts its own code can stop a task inside one of our programs. fentry and fexit
 * programs, and from Linux 7.0 those on raw tracepoints, run under a guard against recursion for
 * each program and CPU. Until the task runs again, that CPU skips the program for all other tasks.
 */
#pragma once

#include <stdbool.h>

/* True as well where the kernel chooses at boot and does not say what it chose. */
bool kernel_preempts(void);
bool kernel_is_realtime(void);

/*
 * The same from what the kernel says: @version as `uname -v` prints it, and the contents of
 * debugfs's sched/preempt and of /proc/cmdline, which may be NULL.
 */
bool preemption_parse(const char *version, const char *mode, const char *command_line);
