// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Classic tracepoint programs, which hang on a perf event. They cost more than raw ones and see
 * only the event's record, but they always run with preemption off.
 */
#pragma once

#include "model/event.h"

/* The folder `events` of tracefs, whether or not that is mounted; or -1. */
int tracefs_events_open(void);

/* For a @name such as "raw_syscalls/sys_enter": a perf event to link a program to, or -1. */
int classic_event_open(const char *name);
int classic_event_open_id(u64 id);
