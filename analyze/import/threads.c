// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/threads.h"

#define KTHREADD_PID 2

struct thread *thread_get(struct threads *threads, struct import *import, u32 tid)
{
	const u64 id = tid ?: 1ULL << 32 | import->cpu;
	struct thread *thread = map_get(&threads->by_id, id);

	if (thread)
		return thread;
	thread = xmemdup(&(struct thread){ .pid = tid, .tid = tid }, sizeof(*thread));
	map_add(&threads->by_id, id, thread);
	if (!tid)
		thread_name(thread, import, cursor_of_string("swapper"));
	return thread;
}

void thread_name(struct thread *thread, struct import *import, struct cursor comm)
{
	comm = string_within(comm);
	if (!cursor_left(&comm) || (!thread->tid && thread->comm))
		return;

	AUTO_NAME struct text *name = text_intern(&import->names, comm.at, cursor_left(&comm));

	thread->is_changed |= name != thread->comm;
	name_assign(&thread->comm, name);
}

void thread_place(struct thread *thread, u32 pid, u32 ppid)
{
	thread->is_changed |= thread->pid != pid || thread->ppid != ppid;
	thread->pid = pid;
	thread->ppid = ppid;
}

static u32 flags_of(const struct thread *thread)
{
	if (!thread->tid)
		return TASK_KERNEL | TASK_IDLE;
	if (thread->tid == UINT32_MAX)
		return TASK_FOREIGN;
	return thread->ppid == KTHREADD_PID ? TASK_KERNEL : 0;
}

u32 thread_key(struct threads *threads, struct import *import, struct thread *thread)
{
	const u32 flags = flags_of(thread), id_mask = flags & TASK_FOREIGN ? 0 : UINT32_MAX;

	if (thread->key && !thread->is_changed)
		return thread->key;
	thread->key = thread->key ?: ++threads->last_key;
	thread->is_changed = false;
	IMPORT_ADD(import, tasks, task, thread->key, .process = (u64)thread->pid + 1,
		   .pid = thread->pid & id_mask, .tid = thread->tid & id_mask, .ppid = thread->ppid,
		   .flags = flags, .comm = thread->comm);
	return thread->key;
}

void thread_end(struct thread *thread, struct import *import)
{
	if (thread->key)
		IMPORT_ADD(import, tasks, task_end, TAKE_LEAVING(thread->key, 0), .serial = 0);
	thread->calls.count = 0;
}

void threads_release(struct threads *threads)
{
	map_each(&threads->by_id, slot) {
		struct thread *thread = slot->value;

		name_drop(thread->comm);
		vec_release(&thread->calls);
	}
	map_release_values(&threads->by_id);
	threads->last_key = 0;
}
