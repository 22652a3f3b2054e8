// SPDX-License-Identifier: GPL-2.0-or-later
/* Threads and programs. These are always recorded, as the source `tasks`. */
#pragma once

enum task_flag {
	TASK_KERNEL = 1, /* a kernel thread */
	TASK_IDLE = 2, /* a CPU's idle task */
	TASK_OUTSIDE = 4, /* outside the scope: only its name and ids are recorded */
	TASK_FOREIGN = 8, /* outside the recorder's PID namespace, so that it has no ids */
};

/*
 * A task's attributes, before its first event and whenever they change. Ids are those of the
 * recorder's PID namespace. `process` is a key that the threads of one process share.
 */
#define FIELDS_TASK(FIELD) \
	FIELD(UINT, process, PUBLIC) \
	FIELD(UINT, pid, PUBLIC) \
	FIELD(UINT, tid, PUBLIC) \
	FIELD(UINT, ppid, PUBLIC) \
	FIELD(UINT, flags, PUBLIC) \
	FIELD(TEXT, comm, PUBLIC) \
	FIELD(TEXT, cgroup, PRIVATE)

enum exec_flag {
	EXEC_UNDER_WAY = 1, /* it was already running when the capture started */
	EXEC_ARGS_CUT = 2,
	EXEC_UNSEEN = 4, /* it is outside the scope, so the event only ends the last program */
};

/* A process starts a program, which ends its last one. Each of `args` ends with a NUL. `serial`
 * counts the process's programs, here and at its exit. */
#define FIELDS_EXEC(FIELD) \
	FIELD(UINT, process, PUBLIC) \
	FIELD(UINT, flags, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(TEXT, args, PRIVATE) FIELD_SERIAL(FIELD)

/* The last thread of a process exits. `status` is as wait(2) gives it. */
#define FIELDS_PROCESS_EXIT(FIELD) \
	FIELD(UINT, process, PUBLIC) FIELD(UINT, status, PUBLIC) FIELD_SERIAL(FIELD)

/*
 * The start of the process's command line, as this thread now sees it. `changes` counts the times
 * that it was seen to be rewritten since the thread's birth or exec.
 */
#define FIELDS_TITLE(FIELD) FIELD(TEXT, title, PRIVATE) FIELD(UINT, changes, PUBLIC)

/*
 * A cgroup's limits, which are absent or 0 where it has none, and for how long some of its threads
 * have been stalled for each resource in the `watched_ns` since the recorder first saw it.
 * `refault_bytes` is what it has read again meanwhile, after reclaim had taken it.
 */
#define FIELDS_CGROUP(FIELD) \
	FIELD(TEXT, cgroup, PRIVATE) \
	FIELD(UINT, quota_ns, PUBLIC) \
	FIELD(UINT, period_ns, PUBLIC) \
	FIELD(UINT, memory_max_bytes, PUBLIC) \
	FIELD(UINT, memory_high_bytes, PUBLIC) \
	FIELD(TEXT, io_max, PUBLIC) \
	FIELD(UINT, watched_ns, PUBLIC) \
	FIELD(UINT, cpu_pressure_ns, PUBLIC) \
	FIELD(UINT, memory_pressure_ns, PUBLIC) \
	FIELD(UINT, io_pressure_ns, PUBLIC) \
	FIELD(UINT, refault_bytes, PUBLIC)

/*
 * `task_end` is a task's last moment on a CPU, in place of a `switch_out` and with its `serial`.
 * Later events can still name the task as the owner of block I/O.
 */
#define EVENTS_TASKS(EVENT) \
	EVENT(task, FIELDS_TASK, SETS(task, PER_TASK)) \
	EVENT(title, FIELDS_TITLE, SETS(title, PER_TASK)) \
	EVENT(cgroup, FIELDS_CGROUP, SETS(cgroup, 1)) \
	EVENT(task_end, FIELD_SERIAL, ENDS_TASK) \
	EVENT(exec, FIELDS_EXEC, SETS(program, 1)) \
	EVENT(process_exit, FIELDS_PROCESS_EXIT, ENDS(program, 1))
