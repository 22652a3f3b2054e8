// SPDX-License-Identifier: GPL-2.0-or-later
/* Which lock a thread waits for. */
#pragma once

#include "bpf/lib/user_stack.h"

#define LOCK_ROOM_BYTES sizeof(struct wire_lock)

#define FUTEX_COMMAND_MASK 0x7f
#define FUTEX_LOCK_PI 6
#define FUTEX_LOCK_PI2 13
#define FUTEX_HAS_WAITERS 0x80000000U

struct super_block___locks {
	char s_id[FILESYSTEM_ID_BYTES];
} CORE;

struct address_space___locks {
	void *host;
} CORE;

struct inode___locks {
	struct super_block___locks *i_sb;
	unsigned long i_ino;
	struct rw_semaphore i_rwsem;
	struct address_space___locks i_data;
} CORE;

/* Fills in @lock, which is zeros, for the current task. */
GLOBAL_FUNCTION int lock_describe(struct wire_lock *lock, u64 address, u32 flags)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	if (!lock)
		return 0;
	lock->address = address;
	lock->flags = flags;
	/* On PREEMPT_RT, much of the wait for an rw_semaphore is one for the rt_mutex inside it. */
	if (flags == CONTENDED_RT && bpf_core_field_exists(((struct rw_semaphore___rt *)0)->rwbase))
		address -= bpf_core_field_offset(struct rw_semaphore___rt, rwbase.rtmutex);
	else if (flags & CONTENDED_SPIN || !(flags & (CONTENDED_READ | CONTENDED_WRITE)))
		return 0;
	struct inode___locks *inode =
		(void *)(address - bpf_core_field_offset(struct inode___locks, i_rwsem));

	if (address ==
	    (u64)BPF_CORE_READ(task, mm) + bpf_core_field_offset(struct mm_struct, mmap_lock)) {
		lock->home = LOCK_OWN_MEMORY;
	} else if (BPF_CORE_READ(inode, i_data.host) == inode) {
		/* Every inode points to itself there, so this is one. */
		lock->home = LOCK_INODE;
		lock->inode = BPF_CORE_READ(inode, i_ino);
		BPF_CORE_READ_STR_INTO(&lock->filesystem, inode, i_sb, s_id);
	}
	return 0;
}

static __always_inline u64 record_add_kernel_lock(struct record *record,
						  const struct contention *contention)
{
	lock_describe(record_end(record), contention->address, contention->flags);
	return record_added(record, WIRE_LOCK, sizeof(struct wire_lock));
}

struct futex_call {
	u64 address; /* 0 if the thread is not in futex() */
	u32 command, value;
};

#ifdef __TARGET_ARCH_arm64
struct pt_regs___futex {
	u64 orig_x0;
	s32 syscallno;
} CORE;

static __always_inline struct futex_call futex_call_of(const struct pt_regs *registers)
{
	const struct pt_regs___futex *call = (const void *)registers;
	bool is_futex = REGS_ARE_64_BIT(registers)
				? call->syscallno == 98
				: call->syscallno == 240 || call->syscallno == 422;

	return (struct futex_call){ is_futex ? call->orig_x0 : 0, registers->regs[1],
				    registers->regs[2] };
}
#else
static __always_inline struct futex_call futex_call_of(const struct pt_regs *registers)
{
	u64 number = registers->orig_ax;

	if (REGS_ARE_64_BIT(registers))
		return (struct futex_call){ number == 202 ? registers->di : 0, registers->si,
					    registers->dx };
	return (struct futex_call){ number == 240 || number == 422 ? (u32)registers->bx : 0,
				    registers->cx, registers->dx };
}
#endif

/*
 * The value that a thread expects tells a mutex from a condition, a semaphore or a join. The
 * mutexes of glibc, Rust and Go wait on 2, glibc's rwlocks also on 3, and robust ones on a flag.
 */
static __always_inline enum lock_type futex_type(const struct futex_call *call)
{
	u32 command = call->command & FUTEX_COMMAND_MASK;
	bool held = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 || call->value == 2 ||
		    call->value == 3 || (call->value & FUTEX_HAS_WAITERS && call->value != ~0U);

	return held ? LOCK_USER_MUTEX : LOCK_USER_CONDITION;
}

/* For @task, which is blocked. The record needs LOCK_ROOM_BYTES. Returns the field, or 0. */
static __always_inline u64 record_add_awaited_lock(struct record *record, struct task_struct *task,
						   const struct task_state *state,
						   enum thread_state blocked, u64 *type)
{
	if (state->contention.address) {
		*type = LOCK_KERNEL;
		return record_add_kernel_lock(record, &state->contention);
	}
	if (blocked != THREAD_SLEEPING || state->flags & TASK_KERNEL)
		return 0;
	struct futex_call call = futex_call_of(user_registers(task));
	struct wire_lock *lock = record_end(record);

	if (!call.address)
		return 0;
	*type = futex_type(&call);
	lock->address = call.address;
	lock->home = LOCK_FUTEX;
	lock->pid = state->pid;
	lock->tid = state->tid;
	return record_added(record, WIRE_LOCK, sizeof(*lock));
}
