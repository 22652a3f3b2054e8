// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `sched`, from the scheduler's tracepoints. */
#pragma once

#include "analyze/import/hit.h"

/* All zeros to start. */
struct scheduling {
	VEC(struct thread *) running; /* on each CPU, or NULL if that is not known */
	struct map states; /* by the kernel's number for each */
	u64 unmatched;

	/* What the survey finds. A break is a switch from a thread that was not the last switched
	 * to. */
	u64 switches, breaks;
	bool has_waking, has_wakeup, has_other_ids, is_converted;
};

void scheduling_switch(struct scheduling *scheduling, struct threads *threads,
		       struct import *import, const struct hit *hit);
void scheduling_wake(struct scheduling *scheduling, struct threads *threads, struct import *import,
		     const struct hit *hit);

/* At the end of each reading. */
void scheduling_finish(struct scheduling *scheduling, struct import *import);
