// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread's state, shared by the parts of the sched module. */
#pragma once

#include "replay/kinds/sched/reasons.h"
#include "replay/module.h"

struct thread {
	struct span span;
	u64 changed_ns; /* the time of the last event that was applied */
	u64 serial; /* of that event, or 0 if the thread has been out of sight since */
	u64 wakeup_serial; /* of its last wake-up */
	u64 marked_after_ns; /* 1 ns after the start of the wait that a `long_wait` marks */
	u64 began_ns; /* of its wait, before any clipping */
	struct blocking blocking;
	struct text *lock; /* held */
	bool woken_early; /* a wake-up has come since it last got a CPU */
	/* While an offcpu span is being delivered. */
	struct text *waker;
	struct identity *waker_who; /* if it is a task */
	u32 waker_key;
	struct stack *waker_stack;
	u64 request;

	/* While a runq span is being delivered. */
	u64 recorder_ns;
	const struct task *rival;

	/* These hold their texts, until the wait that they are about has been delivered. */
	struct quota {
		struct text *cgroup;
		u64 limit_ns, period_ns; /* the first is 0 if the wait was not for a quota */
	} quota;
	struct text *sender;
};

struct sched {
	struct stage stage;
	VEC(u32) running; /* by CPU: the task that last switched in */
	bool judges_waits;
	VEC(struct thread) undecided; /* copies, which hold their names; see long_waits.c */
};

extern const struct span_class oncpu_class, runq_class, offcpu_class;

static inline const struct thread *thread_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct thread, span);
}

static inline bool fields_need_long_waits(struct field_set fields)
{
	return fields.has[FIELD_lock] || fields.has[FIELD_reason] || fields.has[FIELD_idle];
}

/* Ends an offcpu span, and delivers it as soon as it is known whether it spans the capture. */
void long_wait_judge(struct sched *sched, struct thread *thread, u64 end_ns);

/* Judges a wait that has not ended by the capture so far. */
void open_wait_judge(const struct replay *replay, struct thread *thread);

/* The module's `peek`: the waits that have ended, but are held back. */
void long_waits_peek(void *self);

/* Delivers the undecided waits that can now be judged, or at the end @all of them. */
void long_waits_settle(struct sched *sched, bool all);
