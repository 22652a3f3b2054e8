// SPDX-License-Identifier: GPL-2.0-or-later
/* Which lock a blocked thread waits for: the kernel's, or one that its system call names. */
#pragma once

#include "bpf/lib/futex.h"
#include "bpf/lib/locks.h"
#include "bpf/lib/open_file.h"

#define FCNTL_LOCK_WAIT 7 /* F_SETLKW */
#define FCNTL_OPEN_FILE_LOCK_WAIT 38

static __always_inline void file_lock_describe(struct wire_lock *lock, struct task_struct *task,
					       u32 fd)
{
	struct file *file = file_of_descriptor((void *)task, fd);
	struct inode___locks *inode = (void *)BPF_CORE_READ(file, f_inode);

	lock->home = LOCK_FILE;
	lock->inode = BPF_CORE_READ(inode, i_ino);
	bpf_probe_read_kernel_str(lock->filesystem, sizeof(lock->filesystem),
				  BPF_CORE_READ(file, f_path.dentry, d_name.name));
}

/* For @task, which is blocked. The record needs LOCK_ROOM_BYTES. Returns the field, or 0. */
static __always_inline u64 record_add_awaited_lock(struct record *record, struct task_struct *task,
						   struct task_state *state,
						   enum thread_state blocked, u64 *type)
{
	if (state->contention.address) {
		*type = LOCK_KERNEL;
		return record_add_kernel_lock(record, &state->contention);
	}
	if (blocked != THREAD_SLEEPING || state->flags & TASK_KERNEL)
		return 0;

	const struct waiting_call call = waiting_call_of(user_registers(task));
	struct wire_lock *lock = record_end(record);

	if (call.which == CALL_FUTEX) {
		*type = futex_describe(lock, task, state, &call);
	} else if (call.which == CALL_SEMOP) {
		*type = LOCK_KERNEL;
		lock->home = LOCK_SEMAPHORES;
		lock->address = (u32)call.subject;
	} else if (call.which == CALL_FLOCK ||
		   (call.which == CALL_FCNTL && (call.command == FCNTL_LOCK_WAIT ||
						 call.command == FCNTL_OPEN_FILE_LOCK_WAIT))) {
		*type = LOCK_KERNEL;
		file_lock_describe(lock, task, call.subject);
	} else {
		return 0;
	}
	return record_added(record, WIRE_LOCK, sizeof(*lock));
}
