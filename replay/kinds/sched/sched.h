// SPDX-License-Identifier: GPL-2.0-or-later
/* What the spans of `sched` know beyond their fields. */
#pragma once

#include "replay/module.h"

/* What a blocked thread waits for. It says more than the field `reason`, and may change. */
enum awaited {
	AWAITS_INPUT, /* on a descriptor, or a signal; or work, for a kernel thread */
	AWAITS_CONDITION, /* another thread's word: that there is work, or that something is free */
	AWAITS_TIME,
	AWAITS_CHILD, /* the end of a process or thread */
	AWAITS_LOCK,
	AWAITS_IO,
	AWAITS_ROOM, /* in a full pipe, socket or queue */
	AWAITS_MEMORY,
	AWAITS_CONTINUATION, /* it was stopped or frozen */
	AWAITS_KERNEL, /* anything else that a signal cannot interrupt */
	AWAITS_UNKNOWN,
};

/* What the kernel makes a thread wait for, where that says more than who wakes it. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_TAGS,
	OBSTACLE_IO_POLICY, /* write-back throttling, io.latency or io.cost */
	OBSTACLE_DIRTY_PAGES,
	OBSTACLE_MEMORY_HIGH,
	OBSTACLE_SWAP,
};

enum obstacle obstacle_of(const struct stack *stack);

static inline bool awaits_input(enum awaited awaited)
{
	return awaited == AWAITS_INPUT || awaited == AWAITS_CONDITION;
}

enum awaited offcpu_awaited(const struct span *span);
bool offcpu_was_signalled(const struct span *span);

/* The id of the thread that seemed to hold the mutex when the wait began, or 0. */
u64 offcpu_holder_tid(const struct span *span);

/* The key of a runq span's rival, or 0. */
u32 runq_rival_key(const struct span *span);

/* The task that offcpu_waker_key() names, or NULL. */
struct identity *offcpu_waker(const struct span *span);

/* Of a runq span, the time for which krec's own threads had the CPU. 0 for any other kind. */
u64 runq_recorder_ns(const struct span *span);

/* The key of the task that ended an offcpu span, over loopback too; or 0. It needs `waker`. */
u32 offcpu_waker_key(const struct span *span);

/* The start of the thread's open oncpu span, or UINT64_MAX. */
u64 thread_running_since_ns(const struct replay *replay, struct task *task);
