// SPDX-License-Identifier: GPL-2.0-or-later
/* What a futex is for, and where it is. */
#pragma once

#include "bpf/lib/task.h"
#include "bpf/lib/waiting_call.h"

#define FUTEX_COMMAND_MASK 0x7f
#define FUTEX_LOCK_PI 6
#define FUTEX_LOCK_PI2 13
#define FUTEX_HAS_WAITERS 0x80000000U
#define THREAD_ID_LIMIT (1U << 22)
#define MUTEX_OWNER_OFFSET 8
#define MAPPING_IS_SHARED 0x80 /* VM_MAYSHARE */

struct vm_area_struct___futex {
	unsigned long vm_start, vm_flags, vm_pgoff;
	struct file *vm_file;
} CORE;

struct inode___futex {
	unsigned long i_ino;
} CORE;

const volatile u32 page_bytes;

static long futex_locate(struct task_struct *task __attribute__((unused)),
			 struct vm_area_struct___futex *mapping, struct futex_place *place)
{
	if (BPF_CORE_READ(mapping, vm_flags) & MAPPING_IS_SHARED) {
		struct inode___futex *inode = (void *)BPF_CORE_READ(mapping, vm_file, f_inode);

		place->inode = BPF_CORE_READ(inode, i_ino);
		place->offset = place->address - BPF_CORE_READ(mapping, vm_start) +
				BPF_CORE_READ(mapping, vm_pgoff) * page_bytes;
	}
	return 0;
}

/*
 * The value that a thread expects tells a mutex from a condition, a semaphore or a join. The
 * mutexes of glibc, Rust and Go wait on 2, glibc's rwlocks also on 3, and robust ones on a flag.
 * A join can expect 2 as well, but only it waits without the private flag in private memory.
 */
static __always_inline enum lock_type futex_type(const struct waiting_call *call, bool is_shared)
{
	u32 command = call->command & FUTEX_COMMAND_MASK;

	if (command == FUTEX_WAIT_BITSET && !(call->command & FUTEX_PRIVATE) && !is_shared)
		return LOCK_USER_CONDITION;

	bool held = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 || call->value == 2 ||
		    call->value == 3 || (call->value & FUTEX_HAS_WAITERS && call->value != ~0U);

	return held ? LOCK_USER_MUTEX : LOCK_USER_CONDITION;
}

/* Fills in @lock, which is zeros. One in shared memory has another address in each process. */
static __always_inline enum lock_type futex_describe(struct wire_lock *lock,
						     struct task_struct *task,
						     struct task_state *state,
						     const struct waiting_call *call)
{
	struct futex_place place = { .address = call->subject };

	if (!(call->command & FUTEX_PRIVATE) && state->futex.address == place.address)
		place = state->futex;
	else if (!(call->command & FUTEX_PRIVATE) &&
		 !bpf_find_vma(task, place.address, futex_locate, &place, 0))
		state->futex = place;

	enum lock_type type = futex_type(call, place.inode);

	lock->home = place.inode ? LOCK_SHARED_FUTEX : LOCK_FUTEX;
	lock->address = place.inode ? place.offset : place.address;
	lock->inode = place.inode;
	lock->flags = type == LOCK_USER_MUTEX ? 0 : FUTEX_NOT_HELD;
	lock->pid = state->pid;
	lock->tid = state->tid;
	return type;
}

/*
 * For the current task, which seems to wait for a mutex; see `holder` in model/events/sched.h. A
 * condition can pass for one, but it waits with a bit set.
 */
static __always_inline u32 mutex_holder(const struct pt_regs *registers)
{
	const struct waiting_call call = waiting_call_of(registers);
	u32 owner = 0;

	if ((call.command & FUTEX_COMMAND_MASK) != FUTEX_WAIT_BITSET)
		bpf_probe_read_user(&owner, sizeof(owner),
				    (void *)call.subject + MUTEX_OWNER_OFFSET);
	return owner < THREAD_ID_LIMIT ? owner : 0;
}
