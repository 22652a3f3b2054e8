// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linux AIO has no tracepoints, so its operations are read from the arguments of io_submit() and
 * the results of io_getevents(). A program can also take those from a ring in its own memory. Once
 * it has been seen to, that ring is read at the end of each of its system calls.
 */
#pragma once

#include "bpf/sources/files_common.h"

#define AIO_BATCH_MAX 65536
#define AIO_CONTEXTS_MAX 4096

/* The layouts of its interface. */
struct aio_request {
	u64 data, key;
	struct aio_command {
		u16 opcode, priority;
		u32 fd;
	} command;
	u64 buffer, size_bytes, offset;
};

struct aio_result {
	u64 data, request;
	s64 result, unused;
};

struct aio_header {
	u32 id, slots, head, tail, unused[4];
};

#define AIO_READS (1 << 0 | 1 << 7)
#define AIO_WRITES (1 << 1 | 1 << 8)
#define AIO_SYNCS (1 << 2 | 1 << 3)

struct kioctx {
	unsigned long user_id;
} CORE;

struct kioctx_table {
	unsigned int nr;
	struct kioctx *table[];
} CORE;

struct mm_struct___aio {
	struct kioctx_table *ioctx_table;
} CORE;

struct aio_thread {
	/* The call that it is in. */
	u64 context, array, count;
	u32 shape; /* SHAPE_NONE outside one */
	/* The ring that it reads by itself, or 0; and how far we have read that. */
	u32 next_slot;
	u64 ring, ring_context;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct aio_thread);
} files_aio_threads SEC(".maps");

bool files_saw_aio;

struct context_search {
	u64 slots, ring, found;
};

static long context_step(u32 index, struct context_search *search)
{
	struct kioctx *context = (void *)kernel_word((void *)search->slots + index * sizeof(u64));

	search->found = BPF_CORE_READ(context, user_id) == search->ring ? (u64)context : 0;
	return search->found != 0;
}

/* Processes that were forked from one have their rings and requests at the same addresses. */
GLOBAL_FUNCTION u64 aio_context(u64 ring)
{
	if (!bpf_core_type_exists(struct kioctx))
		return 0;

	struct mm_struct___aio *mm =
		(void *)BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), mm);
	struct kioctx_table *table = BPF_CORE_READ(mm, ioctx_table);
	struct context_search search = {
		(u64)table + bpf_core_field_offset(struct kioctx_table, table), ring, 0
	};
	const u32 count = BPF_CORE_READ(table, nr), id = (u32)user_word(ring);

	if (id >= count || !context_step(id, &search))
		bpf_loop(count < AIO_CONTEXTS_MAX ? count : AIO_CONTEXTS_MAX, context_step, &search,
			 0);
	return search.found;
}

struct aio_batch {
	void *ctx;
	struct task_state *state;
	u64 context, array;
	u32 unseen;
};

static long aio_submit_step(u32 index, struct aio_batch *batch)
{
	const struct operation_key place = { batch->context,
					     user_word(batch->array + index * sizeof(u64)) };
	struct aio_command request;
	struct operation operation;

	if (bpf_probe_read_user(&request, sizeof(request),
				(void *)place.address +
					__builtin_offsetof(struct aio_request, command)))
		return 1;

	const u32 bit = request.opcode < 32 ? 1U << request.opcode : 0;

	batch->unseen += operation_end(place.context, place.address, 0, IO_UNSEEN);
	if (!(bit & (AIO_READS | AIO_WRITES | AIO_SYNCS)))
		return 0;
	__builtin_memset(&operation, 0, sizeof(operation));
	operation.api = API_AIO;
	operation.op = bit & AIO_READS ? FILE_READ : bit & AIO_WRITES ? FILE_WRITE : FILE_SYNC;
	operation.offset =
		user_word(place.address + __builtin_offsetof(struct aio_request, offset));
	operation.file = (u64)file_of_descriptor((void *)bpf_get_current_task(), request.fd);
	operation_begin(batch->ctx, batch->state, &place, &operation);
	return 0;
}

struct aio_results {
	u64 context, array;
	u32 first, slots;
	s64 error;
};

static long aio_result_step(u32 index, struct aio_results *results)
{
	const u64 slot = (results->first + index) % results->slots;
	struct aio_result result;

	if (!bpf_probe_read_user(&result, sizeof(result),
				 (void *)(results->array + slot * sizeof(result))))
		operation_end(results->context, result.request, result.result, IO_COMPLETED);
	return 0;
}

/* Only the first that is refused has an error. The kernel does not look at the rest. */
static long aio_refusal_step(u32 index, struct aio_results *results)
{
	operation_end(results->context,
		      user_word(results->array + (results->first + index) * sizeof(u64)),
		      results->error, !index && results->error ? IO_COMPLETED : IO_WITHDRAWN);
	return 0;
}

GLOBAL_FUNCTION int aio_ring_read(struct aio_thread *thread)
{
	struct aio_header header;

	if (!thread || !thread->ring ||
	    bpf_probe_read_user(&header, sizeof(header), (void *)thread->ring) || !header.slots)
		return 0;

	struct aio_results results = { thread->ring_context, thread->ring + sizeof(header),
				       thread->next_slot, header.slots, 0 };

	thread->next_slot = header.tail;
	bpf_loop((header.tail + header.slots - results.first) % header.slots, aio_result_step,
		 &results, 0);
	return 0;
}

static __always_inline void aio_enter(void *ctx, enum file_shape shape, u64 ring, u64 count,
				      u64 array)
{
	struct aio_thread *thread =
		bpf_task_storage_get(&files_aio_threads, bpf_get_current_task_btf(), NULL,
				     BPF_LOCAL_STORAGE_GET_F_CREATE);
	struct aio_batch batch = { ctx, task_find(bpf_get_current_task()), aio_context(ring), array,
				   0 };

	if (!thread || !batch.state || !batch.context)
		return;
	files_saw_aio = true;
	thread->context = batch.context;
	thread->array = array;
	thread->count = count < AIO_BATCH_MAX ? count : AIO_BATCH_MAX;
	thread->shape = shape;
	if (shape != SHAPE_AIO_SUBMIT)
		return;
	aio_ring_read(thread);
	bpf_loop(thread->count, aio_submit_step, &batch, 0);
	if (!batch.unseen)
		return;
	count_unmatched(SOURCE_files, batch.unseen);
	if (thread->ring_context == batch.context)
		return;
	thread->ring = ring;
	thread->ring_context = batch.context;
	thread->next_slot = (u32)user_word(ring + __builtin_offsetof(struct aio_header, tail));
}

GLOBAL_FUNCTION int aio_exit(s64 result)
{
	struct aio_thread *thread =
		bpf_task_storage_get(&files_aio_threads, bpf_get_current_task_btf(), NULL, 0);

	if (!thread)
		return 0;

	const u32 done = result > 0 ? (u32)result : 0;
	struct aio_results results = { thread->context, thread->array, 0, ~0U, 0 };

	aio_ring_read(thread);
	if (thread->shape == SHAPE_AIO_COLLECT) {
		bpf_loop(done, aio_result_step, &results, 0);
	} else if (thread->shape == SHAPE_AIO_SUBMIT && done < thread->count) {
		results.first = done;
		results.error = result < 0 ? result : 0;
		bpf_loop(thread->count - done, aio_refusal_step, &results, 0);
	}
	thread->shape = SHAPE_NONE;
	return 0;
}
