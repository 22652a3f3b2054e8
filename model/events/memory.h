// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `memory`. The values of these enums are part of the file format. */
#pragma once

enum fault_cause {
	FAULT_OTHER,
	FAULT_FILE,
	FAULT_SWAP,
};

/*
 * A major page fault has ended. With `from_wait`, `elapsed_ns` is the time since it first waited
 * for I/O, which is 0 if it never did; otherwise that since it began.
 */
#define FIELDS_FAULT(FIELD) \
	FIELD(UINT, elapsed_ns, PUBLIC) \
	FIELD(UINT, from_wait, PUBLIC) \
	FIELD(UINT, cause, PUBLIC) \
	FIELD(UINT, address, PRIVATE) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(STACK, stack, PUBLIC)

enum reclaim_cause {
	RECLAIM_DIRECT, /* the machine is short of memory */
	RECLAIM_CGROUP, /* a cgroup is; the stack tells which of its limits */
	RECLAIM_COMPACTION,
	RECLAIM_THROTTLED, /* a sleep that looks like the penalty of memory.high; the stack tells */
	RECLAIM_DIRTY, /* a pause for having dirtied pages faster than `device` writes them */
};

#define FIELDS_RECLAIM_BEGIN(FIELD) \
	FIELD(UINT, cause, PUBLIC) \
	FIELD(UINT, device, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(STACK, stack, PUBLIC) \
	FIELD(UINT, serial, PUBLIC)

/* `bytes` is what it freed. With `withdrawn`, the pause that began did not happen after all. */
#define FIELDS_RECLAIM_END(FIELD) \
	FIELD(UINT, bytes, PUBLIC) \
	FIELD(UINT, withdrawn, PUBLIC) \
	FIELD(UINT, serial, PUBLIC)

/* The task is the victim, which had `bytes` resident. The stack is that of `sender`, which ran out.
 */
#define FIELDS_OOM_KILL(FIELD) \
	FIELD(UINT, bytes, PUBLIC) \
	FIELD(TEXT, sender, PUBLIC) \
	FIELD(UINT, sender_pid, PUBLIC) \
	FIELD(STACK, stack, PUBLIC)

#define EVENTS_MEMORY(EVENT) \
	EVENT(fault, FIELDS_FAULT, STATELESS) \
	EVENT(reclaim_begin, FIELDS_RECLAIM_BEGIN, SETS(reclaim, PER_TASK)) \
	EVENT(reclaim_end, FIELDS_RECLAIM_END, ENDS(reclaim, PER_TASK)) \
	EVENT(oom_kill, FIELDS_OOM_KILL, STATELESS)
