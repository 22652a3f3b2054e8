// SPDX-License-Identifier: GPL-2.0-or-later
/* The stalls for memory, and what a context switch shows of them: no tracepoint ends a sleep. */
#pragma once

#include "bpf/lib/path.h"
#include "bpf/lib/stack.h"
#include "bpf/lib/syscall.h"

enum stall_phase {
	STALL_NONE,
	STALL_FRUITLESS, /* its cgroup has just freed nothing, so memory.high may put it to sleep */
	/* The rest have been recorded as begun. */
	STALL_WORKING,
	STALL_PAUSING, /* it is about to sleep for dirty pages */
	STALL_ASLEEP,
};

/* Whether the fault tracepoints give the start of each fault. */
const volatile bool memory_sees_fault_starts;

GLOBAL_FUNCTION int stall_end(struct task_state *state, u64 pages, int withdrawn)
{
	struct record record;

	if (!state)
		return 0;

	struct event_reclaim_end *event = RECORD_OPEN(&record, memory, reclaim_end, state->key, 0);

	state->memory.stall = STALL_NONE;
	if (!event)
		return 0;
	event->bytes = pages << settings.page_shift;
	event->withdrawn = withdrawn;
	event->serial = SERIAL_OF(state->memory.stalls_recorded);
	record_close(&record);
	return 0;
}

/* Returns the event, for the caller to close; or NULL. It has room for a path. */
static __always_inline struct event_reclaim_begin *stall_open(struct record *record, void *ctx,
							      struct task_state *state,
							      enum reclaim_cause cause,
							      enum stall_phase phase)
{
	if (!task_in_scope_not_us(state) || !task_keeps(state, KIND_reclaim))
		return NULL;
	if (state->memory.stall == STALL_PAUSING)
		stall_end(state, 0, true);

	const u32 key = task_key_as_known(state);
	struct event_reclaim_begin *event =
		RECORD_OPEN(record, memory, reclaim_begin, key, STACK_ROOM_BYTES + PATH_ROOM_BYTES);

	state->memory.stall = event ? phase : STALL_NONE;
	if (!event)
		return NULL;
	event->cause = cause;
	event->serial = SERIAL_OF(++state->memory.stalls_recorded);
	event->stack = record_add_stack(record, ctx, state, 0);
	return event;
}

static __always_inline void stall_begin(void *ctx, struct task_state *state,
					enum reclaim_cause cause, enum stall_phase phase)
{
	struct record record;

	if (stall_open(&record, ctx, state, cause, phase))
		record_close(&record);
}

/* It stays the same from the start of a fault of the current task until that fault is counted. */
static __always_inline u64 fault_mark(u64 counted)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const u64 faults = task->min_flt + task->maj_flt - counted;

	if (memory_sees_fault_starts)
		return faults;
	return (faults * 0x9e3779b97f4a7c15ULL ^ REGS_IP(user_registers(task))) +
	       user_registers(task)->sp;
}

/* A system call can also wait for I/O of its own, so there only the last wait counts. */
static __always_inline void fault_wait_note(struct task_struct *task, struct task_state *state)
{
	const u64 mark = fault_mark(0);

	if (mark != state->memory.fault_mark || syscall_number(user_registers(task)) >= 0)
		state->memory.fault_ns = bpf_ktime_get_ns();
	state->memory.fault_mark = mark;
}

/* For the current task, as it goes to sleep. */
static __always_inline void memory_sleep(void *ctx, struct task_state *state, bool iowait)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const bool is_killable = task->__state == TASK_KILLABLE;

	if (iowait && !memory_sees_fault_starts && !(state->flags & TASK_KERNEL))
		fault_wait_note(task, state);
	if (LIKELY(!state->memory.stall))
		return;
	if (state->memory.stall == STALL_PAUSING && iowait && is_killable) {
		state->memory.stall = STALL_ASLEEP;
	} else if (state->memory.stall == STALL_PAUSING) {
		stall_end(state, 0, true);
	} else if (state->memory.stall == STALL_FRUITLESS) {
		state->memory.stall = STALL_NONE;
		if (is_killable && !iowait)
			stall_begin(ctx, state, RECLAIM_THROTTLED, STALL_ASLEEP);
	}
}

static __always_inline void memory_switch_in(struct task_state *state)
{
	if (UNLIKELY(state->memory.stall == STALL_ASLEEP))
		stall_end(state, 0, false);
}
