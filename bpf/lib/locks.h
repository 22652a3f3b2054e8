// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of the kernel's locks a thread waits for. */
#pragma once

#include "bpf/lib/task.h"

#define LOCK_ROOM_BYTES sizeof(struct wire_lock)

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
