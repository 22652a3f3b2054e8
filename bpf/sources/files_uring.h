// SPDX-License-Identifier: GPL-2.0-or-later
/* The file operations of io_uring, from their submission until their completions are posted. */
#pragma once

#include "bpf/sources/files_common.h"

/* These numbers are those of its interface, and so never change. */
#define URING_READS (1ULL << 1 | 1ULL << 4 | 1ULL << 22 | 1ULL << 60)
#define URING_WRITES (1ULL << 2 | 1ULL << 5 | 1ULL << 23 | 1ULL << 61)
#define URING_SYNCS (1ULL << 3 | 1ULL << 8)
#define URING_FIXED_FILE 1
#define URING_SKIPS_SUCCESS 64
#define FILE_POINTER_TAGS 7ULL

struct io_kiocb {
	u8 opcode;
	struct io_cqe {
		int res, fd;
	} cqe;
	struct io_ring_ctx *ctx;
} CORE;

/* Its type has changed, but not its name or its lowest bits. */
struct io_kiocb___narrow {
	unsigned int flags;
} CORE;

struct io_ring_ctx {
	unsigned int nr_user_files;
	struct io_file_table {
		void *files;
	} file_table;
} CORE;

/* Since "io_uring/rsrc: unify file and buffer resource tables" (6.13). */
struct io_ring_ctx___nodes {
	struct io_file_table___nodes {
		struct io_rsrc_data {
			unsigned int nr;
			struct io_rsrc_node **nodes;
		} data;
	} file_table;
} CORE;

struct io_rsrc_node {
	unsigned long file_ptr;
} CORE;

static __always_inline u64 registered_file(struct io_ring_ctx *ring, u32 index)
{
	struct io_ring_ctx___nodes *newer = (void *)ring;

	if (!bpf_core_field_exists(newer->file_table.data))
		return index < BPF_CORE_READ(ring, nr_user_files)
			       ? kernel_word(BPF_CORE_READ(ring, file_table.files) +
					     index * sizeof(u64))
			       : 0;
	if (index >= BPF_CORE_READ(newer, file_table.data.nr))
		return 0;

	struct io_rsrc_node *node =
		(void *)kernel_word(BPF_CORE_READ(newer, file_table.data.nodes) + index);

	return BPF_CORE_READ(node, file_ptr);
}

static __always_inline int uring_submit(u64 *ctx)
{
	struct io_kiocb *request = (void *)address_of((void *)ctx[0]);
	const u32 opcode = BPF_CORE_READ(request, opcode), fd = BPF_CORE_READ(request, cqe.fd);
	const u64 bit = opcode < 64 ? 1ULL << opcode : 0;
	const u32 flags = (u32)kernel_word((void *)request +
					   bpf_core_field_offset(struct io_kiocb___narrow, flags));
	const struct operation_key place = { 0, (u64)request };
	struct task_state *state = task_current();
	struct operation operation;

	if (!task_in_scope_not_us(state))
		return 0;
	if (operation_end(0, (u64)request, 0, IO_UNSEEN))
		count_unmatched(SOURCE_files, 1);
	if (!(bit & (URING_READS | URING_WRITES | URING_SYNCS)))
		return 0;
	__builtin_memset(&operation, 0, sizeof(operation));
	operation.api = API_IO_URING;
	operation.op = bit & URING_READS ? FILE_READ : bit & URING_WRITES ? FILE_WRITE : FILE_SYNC;
	operation.offset = BPF_CORE_READ((struct kiocb___io *)request, ki_pos);
	operation.file =
		flags & URING_FIXED_FILE
			? registered_file(BPF_CORE_READ(request, ctx), fd) & ~FILE_POINTER_TAGS
			: (u64)file_of_descriptor((void *)bpf_get_current_task(), fd);
	/* Nothing would say when it ends. */
	if (flags & URING_SKIPS_SUCCESS) {
		if (file_is_wanted((void *)operation.file, operation.op))
			count_skipped(SOURCE_files);
		return 0;
	}
	state->bios.operation = operation_begin(ctx, state, &place, &operation);
	state->bios.inode = operation.inode;
	return 0;
}

SEC("?tp_btf/io_uring_submit_req")
int krec_files_uring(u64 *ctx)
{
	return uring_submit(ctx);
}

/* Its name until 6.4. */
SEC("?tp_btf/io_uring_submit_sqe")
int krec_files_uring_sqe(u64 *ctx)
{
	return uring_submit(ctx);
}

SEC("?tp_btf/io_uring_complete")
int krec_files_uring_end(u64 *ctx)
{
	struct io_kiocb *request = (void *)address_of((void *)ctx[1]);

	if (files_saw_operations)
		operation_end(0, (u64)request, BPF_CORE_READ(request, cqe.res), IO_COMPLETED);
	return 0;
}
