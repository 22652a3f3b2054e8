// SPDX-License-Identifier: GPL-2.0-or-later
/* The asynchronous file operations that are in flight, and which of them a bio belongs to. */
#pragma once

#include "bpf/sources/block_files.h"

#define OPERATIONS_MAX 65536

struct operation_key {
	u64 context; /* the address of AIO's kioctx; 0 for io_uring */
	u64 address; /* of the program's iocb, or of io_uring's request */
};

struct operation {
	u64 key; /* 0 under a threshold, when only its end decides whether it is recorded */
	u64 file, inode; /* addresses */
	u64 start_ns, offset;
	u32 task;
	u32 has_ended; /* two threads may collect it at once */
	u8 op, api;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, OPERATIONS_MAX);
	__type(key, struct operation_key);
	__type(value, struct operation);
} files_operations SEC(".maps");

bool files_saw_operations;

struct blkdev_dio {
	struct bio bio;
} CORE;

struct aio_kiocb {
	struct kioctx *ki_ctx;
	struct io_event {
		u64 obj;
	} ki_res;
} CORE;

/* Both sorts of request start with their kiocb. */
static __always_inline u64 operation_of_kiocb(u64 kiocb)
{
	struct operation_key key = { 0, kiocb };
	const struct operation *operation = bpf_map_lookup_elem(&files_operations, &key);

	if (!operation && bpf_core_type_exists(struct aio_kiocb)) {
		key.context = (u64)BPF_CORE_READ((struct aio_kiocb *)kiocb, ki_ctx);
		key.address = BPF_CORE_READ((struct aio_kiocb *)kiocb, ki_res.obj);
		operation = bpf_map_lookup_elem(&files_operations, &key);
	}
	return operation && operation->file == kernel_word((void *)kiocb) ? operation->key : 0;
}

/* Direct I/O's own structure starts with the kiocb's address. A raw device's lies around its bio.
 */
GLOBAL_FUNCTION u64 operation_of_bio(u64 address)
{
	if (!SOURCE_ON(files))
		return 0;

	struct bio *bio = bio_unsplit((void *)address);

	return operation_of_kiocb(kernel_word(BPF_CORE_READ(bio, bi_private)))
		       ?: operation_of_kiocb(kernel_word(
				  (void *)bio - bpf_core_field_offset(struct blkdev_dio, bio)));
}
