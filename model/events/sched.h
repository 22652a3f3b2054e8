// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `sched`. Idle tasks have no events. Without the source, a thread still has these
 * events while it is inside a measured call. `serial` counts the times that the thread has left a
 * CPU.
 */
#pragma once

enum thread_state {
	THREAD_RUNNING,
	THREAD_RUNNABLE, /* R: preempted, or it yielded */
	THREAD_SLEEPING, /* S */
	THREAD_DISK, /* D */
	THREAD_IDLE, /* I: a kernel thread with nothing to do */
	THREAD_STOPPED, /* T */
	THREAD_TRACED, /* t */
	THREAD_PARKED, /* P */
	THREAD_UNSEEN, /* it left the scope, or its next span is outside it */
};

/* In which context code ran. */
enum context {
	CONTEXT_TASK,
	CONTEXT_SOFTIRQ,
	CONTEXT_IRQ,
	CONTEXT_NMI,
	CONTEXT_COUNT,
};

/* What the `lock` of a blocked thread is. */
enum lock_type {
	LOCK_NONE,
	LOCK_KERNEL,
	LOCK_USER_MUTEX, /* a futex that another thread holds */
	LOCK_USER_CONDITION, /* any other futex: a condition, a semaphore, a thread to be joined */
};

#define FIELDS_AWAITED_LOCK(FIELD) FIELD(UINT, lock_type, PUBLIC) FIELD(TEXT, lock, PRIVATE)

/*
 * How a thread was found, when the capture started or when the thread came into scope. The span
 * that this opens is partial. The event's CPU is the thread's too.
 */
#define FIELDS_THREAD_FOUND(FIELD) \
	FIELD(UINT, state, PUBLIC) \
	FIELD(UINT, thread_cpu, PUBLIC) \
	FIELD(STACK, stack, PUBLIC) FIELDS_AWAITED_LOCK(FIELD) FIELD_SERIAL(FIELD)

/*
 * `state` is what the thread becomes: THREAD_RUNNABLE, a way of being blocked, or THREAD_UNSEEN.
 * `iowait` is the kernel's own mark of a wait for I/O. `holder` is the thread id that stands where
 * a mutex of the C library keeps its owner: for any other lock it means nothing.
 */
#define FIELDS_SWITCH_OUT(FIELD) \
	FIELD(UINT, state, PUBLIC) \
	FIELD(UINT, iowait, PUBLIC) \
	FIELD(STACK, stack, PUBLIC) \
	FIELDS_AWAITED_LOCK(FIELD) FIELD_SERIAL(FIELD) FIELD(UINT, holder, PUBLIC)

enum wakeup_flag {
	/* A softirq made it while `waker` was reading or writing: so the ends of a loopback
	 * connection wake each other. */
	WAKEUP_TRANSFERS = 1,
	WAKEUP_SIGNALLED = 2, /* after a wait that was not brief, the task has a signal to take */
};

/*
 * The event's task is woken, or is new. `waker` is the key of the task that was running, which
 * is the true waker only in CONTEXT_TASK. A wake-up can race ahead of the `switch_out` that it
 * ends, or find the thread still running and end nothing. So a `switch_in` of a blocked thread
 * means that its last wake-up came early, and that it has been runnable since the `switch_out`.
 * `stack` is the waker's, where the wait was long enough to be worth it. A wake-up that finds the
 * thread on a CPU has a `serial` that is half of the modulus ahead, so that it fits no wait.
 */
#define FIELDS_WAKEUP(FIELD) \
	FIELD(UINT, waker, PUBLIC) \
	FIELD(UINT, context, PUBLIC) \
	FIELD(UINT, target_cpu, PUBLIC) \
	FIELD(STACK, stack, PUBLIC) FIELD_SERIAL(FIELD) FIELD(UINT, flags, PUBLIC)

/*
 * For a thread that was preempted inside a measured call, `recorder_ns` is how much of its wait the
 * recorder's own threads had the CPU: a cost of measuring, like that of the probes. `woken` is the
 * `serial` of its last wake-up since it last got a CPU, or 0. `rival` is the key of the task that
 * had this CPU for most of the end of the wait, if that was not brief. Where the kernel withheld
 * the switch, the event comes as the thread leaves again, and `ran_ns` is its CPU time meanwhile.
 */
#define FIELDS_SWITCH_IN(FIELD) \
	FIELD(UINT, recorder_ns, PUBLIC) \
	FIELD_SERIAL(FIELD) \
	FIELD(UINT, woken, PUBLIC) FIELD(UINT, rival, PUBLIC) FIELD(UINT, ran_ns, PUBLIC)

/* Just before a `switch_in`: during the wait, the thread's cgroup or this one above it had no quota
 * left. */
#define FIELDS_THROTTLED(FIELD) \
	FIELD(TEXT, cgroup, PRIVATE) FIELD(UINT, quota_ns, PUBLIC) FIELD(UINT, period_ns, PUBLIC)

/* The event's task is sent a signal that may stop its process. The sender is gone by then, as often
 * as not. */
#define FIELDS_STOP_SIGNAL(FIELD) \
	FIELD(UINT, number, PUBLIC) FIELD(TEXT, sender, PUBLIC) FIELD(UINT, sender_pid, PUBLIC)

/*
 * A scope by CPU hides some switches: an event can arrive in any state, and opens a new span.
 * `long_wait` is only in a capture that was cut out of a longer one, and has the fact
 * `long_waits_marked`. The thread's wait that begins at its time lasted for most of the longer one.
 */
#define EVENTS_SCHED(EVENT) \
	EVENT(long_wait, NO_FIELDS, SETS(long_wait, PER_TASK)) \
	EVENT(thread_found, FIELDS_THREAD_FOUND, SETS(thread, PER_TASK)) \
	EVENT(switch_in, FIELDS_SWITCH_IN, SETS(thread, PER_TASK)) \
	EVENT(switch_out, FIELDS_SWITCH_OUT, SETS(thread, PER_TASK)) \
	EVENT(throttled, FIELDS_THROTTLED, STATELESS) \
	EVENT(stop_signal, FIELDS_STOP_SIGNAL, SETS(stop_signal, PER_TASK)) \
	EVENT(wakeup, FIELDS_WAKEUP, SETS(wakeup, PER_TASK))
