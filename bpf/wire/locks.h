// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel can tell of a lock. The recorder makes its name from that. */
#pragma once

#include "model/event.h"

/* The flags of the tracepoint contention_begin. */
#define CONTENDED_SPIN 0x1
#define CONTENDED_READ 0x2
#define CONTENDED_WRITE 0x4
#define CONTENDED_RT 0x8
#define CONTENDED_PERCPU 0x10
#define CONTENDED_MUTEX 0x20

/* Among the flags of a futex: nothing says that another thread holds it. */
#define FUTEX_NOT_HELD 0x1

enum lock_home {
	LOCK_ELSEWHERE,
	LOCK_FUTEX,
	LOCK_SHARED_FUTEX, /* `address` is its offset in the file or memory of `inode` */
	LOCK_FILE, /* `filesystem` is the name of the file */
	LOCK_SEMAPHORES, /* `address` is the id of a System V set */
	LOCK_OWN_MEMORY, /* the task's mmap_lock */
	LOCK_INODE, /* an i_rwsem */
};

#define FILESYSTEM_ID_BYTES 32

struct wire_lock {
	u64 address;
	u32 home, flags;
	u32 pid, tid;
	u64 inode;
	char filesystem[FILESYSTEM_ID_BYTES];
};

/* A wait that is under way. */
struct contention {
	u64 address; /* or 0 */
	u64 since_ns; /* 0 unless the source `locks` keeps it */
	u32 flags;
};
