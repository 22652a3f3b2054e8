// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/lock_names.h"

#include <inttypes.h>

#define WAITERS_MAX 65536
#define SEVERAL_WAITERS UINTPTR_MAX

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

static u64 word_key(const struct wire_lock *lock, u64 address)
{
	return hash_mix(hash_mix(lock->home, lock->inode ?: lock->pid), address);
}

/* The C library's conditions and read-write locks each have two futexes, side by side. */
static bool is_second_word(const struct naming *naming, const struct wire_lock *lock)
{
	const uintptr_t first =
		(uintptr_t)map_get(&naming->waiters, word_key(lock, lock->address - sizeof(u32)));

	return lock->address % sizeof(u64) &&
	       (first == SEVERAL_WAITERS || first == (uintptr_t)lock->tid + 1);
}

/* A futex on which only one thread has ever waited is that thread's place to park, and no lock. */
static bool is_parking_spot(struct naming *naming, const struct wire_lock *lock)
{
	const u64 key = word_key(lock, lock->address);
	const uintptr_t known = (uintptr_t)map_get(&naming->waiters, key),
			waiter = (uintptr_t)lock->tid + 1;

	if (known == waiter || known == SEVERAL_WAITERS)
		return known == waiter;
	if (naming->waiters.count >= WAITERS_MAX)
		map_release(&naming->waiters);
	map_remove(&naming->waiters, key, NULL);
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the map only keeps it
	map_add(&naming->waiters, key, (void *)(known ? SEVERAL_WAITERS : waiter));
	return !known;
}

/* It moves @lock to the first word of its object. */
static bool futex_is_lock(struct naming *naming, struct wire_lock *lock)
{
	if (!(lock->flags & FUTEX_NOT_HELD))
		return true;
	lock->address -= is_second_word(naming, lock) ? sizeof(u32) : 0;
	return !is_parking_spot(naming, lock);
}

static struct text *futex_name(struct naming *naming, struct wire_lock *lock, u64 time_ns)
{
	const bool is_lock = futex_is_lock(naming, lock);
	struct buffer *text = &naming->scratch;
	bool is_runtimes = false;
	const struct text *variable = userstacks_variable(naming->userstacks, lock->pid, lock->tid,
							  lock->address, time_ns, &is_runtimes);

	if (!is_lock && !is_runtimes)
		return NULL;
	if (variable)
		buffer_printf(text, is_runtimes ? "%s" : "%s at ", variable->bytes);
	if (!is_runtimes)
		buffer_printf(text, "0x%" PRIx64, lock->address);
	buffer_printf(text, " in pid %" PRIu32, lock->pid);
	return text_intern(naming->names, text->items, text->count);
}

struct text *lock_name(struct naming *naming, const struct wire_lock *awaited, u64 time_ns)
{
	struct buffer *text = &naming->scratch;
	struct wire_lock whole = *awaited;
	const struct wire_lock *lock = &whole;

	text->count = 0;
	if (lock->home == LOCK_FUTEX)
		return futex_name(naming, &whole, time_ns);
	if (lock->home == LOCK_SHARED_FUTEX && !futex_is_lock(naming, &whole))
		return NULL;
	if (lock->home == LOCK_SHARED_FUTEX) {
		buffer_printf(text, "0x%" PRIx64 " in shared memory (inode %" PRIu64 ")",
			      lock->address, lock->inode);
	} else if (lock->home == LOCK_FILE) {
		buffer_printf(text, "file lock on %.*s (inode %" PRIu64 ")", FILESYSTEM_ID_BYTES,
			      lock->filesystem, lock->inode);
	} else if (lock->home == LOCK_SEMAPHORES) {
		buffer_printf(text, "System V semaphore set %" PRIu64, lock->address);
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
