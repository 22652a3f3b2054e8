// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/lock_names.h"

#include <inttypes.h>

static const char *kernel_lock_type(u32 flags)
{
	bool shared = flags & (CONTENDED_READ | CONTENDED_WRITE);

	if (flags & CONTENDED_MUTEX)
		return "mutex";
	if (flags & CONTENDED_PERCPU)
		return "percpu_rwsem";
	if (flags & CONTENDED_RT)
		return shared ? "rt_rwlock" : "rt_mutex";
	if (flags & CONTENDED_SPIN)
		return shared ? "rwlock" : "spinlock";
	return shared ? "rwsem" : "semaphore";
}

static void futex_describe(struct naming *naming, const struct wire_lock *lock, u64 time_ns,
			   struct buffer *out)
{
	const struct text *variable = userstacks_variable(naming->userstacks, lock->pid, lock->tid,
							  lock->address, time_ns);

	if (variable)
		buffer_printf(out, "%s at ", variable->bytes);
	buffer_printf(out, "0x%" PRIx64 " in pid %" PRIu32, lock->address, lock->pid);
}

struct text *lock_name(struct naming *naming, const struct wire_lock *lock, u64 time_ns)
{
	struct buffer *text = &naming->scratch;

	text->count = 0;
	if (lock->home == LOCK_FUTEX) {
		futex_describe(naming, lock, time_ns, text);
	} else if (lock->home == LOCK_OWN_MEMORY) {
		buffer_add_string(text, "mmap_lock");
	} else if (lock->home == LOCK_INODE) {
		buffer_printf(text, "i_rwsem of inode %" PRIu64 " on %.*s", lock->inode,
			      FILESYSTEM_ID_BYTES, lock->filesystem);
	} else if (!kernel_frames_variable(naming->kernel, lock->address, text)) {
		/* Enough to tell two apart, and too little to give away where the kernel keeps
		 * them. */
		buffer_printf(text, "%s #%06" PRIx64, kernel_lock_type(lock->flags),
			      hash_mix(0, lock->address) >> 40);
	}
	return text_intern(naming->names, text->items, text->count);
}
