// SPDX-License-Identifier: GPL-2.0-or-later
/* How krec gets its share of a busy machine. Without the right to do so, nothing changes. */
#pragma once

#include <sys/resource.h>

#include "model/event.h"

#define RAISED_NICE (-10)

/* The threads that it starts from now on inherit that. */
static inline void priority_raise(u32 tid)
{
	if (getpriority(PRIO_PROCESS, tid) > RAISED_NICE)
		setpriority(PRIO_PROCESS, tid, RAISED_NICE);
}

/* For every thread of krec. */
void priority_raise_all(void);
