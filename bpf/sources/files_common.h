// SPDX-License-Identifier: GPL-2.0-or-later
/* What the synchronous and the asynchronous operations of the source `files` share. */
#pragma once

#include "bpf/lib/open_file.h"
#include "bpf/lib/stack.h"
#include "bpf/lib/syscall.h"
#include "bpf/sources/block_kernel.h"
#include "bpf/sources/files_operations.h"
#include "bpf/wire/files.h"

#define FILE_APPENDS 02000
#define FS_NAME_BYTES 32
#define FILE_ROOM_BYTES (FS_NAME_BYTES + PATH_ROOM_BYTES)

const volatile struct files_settings files_settings;

/* Reads of pipes, sockets and terminals wait for other programs, not for storage. */
static __always_inline bool file_is_wanted(struct file___io *file, enum file_op op)
{
	u32 type = INODE_TYPE(BPF_CORE_READ(file, f_inode, i_mode));

	return file && (op == FILE_SYNC || type == INODE_REGULAR || type == INODE_BLOCK_DEVICE);
}

GLOBAL_FUNCTION int file_filter_keeps(const struct filter_task *task, int op)
{
	if (!FILTER_ON)
		return true;
	struct filter_span *span = filter_span_open(task, bpf_get_smp_processor_id());

	if (!span)
		return false;
	filter_set_op(span, op);
	return filter_span_close(span, KIND_file);
}

static __always_inline u64 record_add_fs(struct record *record, struct file___io *file)
{
	return record_add_string(record, BPF_CORE_READ(file, f_inode, i_sb, s_type, name),
				 FS_NAME_BYTES);
}

/* Returns its key, or 0. @ctx is NULL once it has ended, when the stack would be another's. */
static __always_inline u64 operation_record(void *ctx, const struct task_state *state,
					    const struct operation *operation)
{
	struct file___io *file = (void *)operation->file;
	struct record record;
	struct event_file_submit *event = RECORD_OPEN(&record, files, file_submit, operation->task,
						      STACK_ROOM_BYTES + FILE_ROOM_BYTES);

	if (!event)
		return 0;

	const u64 key = event->operation = ring_new_key(record.ring);

	event->op = operation->op;
	event->api = operation->api;
	event->offset = operation->offset;
	if (ctx)
		event->stack = record_add_stack(&record, ctx, state, 0);
	else
		event->elapsed_ns = event->head.time_ns - operation->start_ns;
	/* It may have been closed meanwhile. */
	if ((u64)BPF_CORE_READ(file, f_inode) == operation->inode) {
		event->fs = record_add_fs(&record, file);
		event->path = record_add_file(&record, (struct file *)file);
	}
	record_close(&record);
	return key;
}

/* Returns whether the operation at @address of @context was in flight. */
GLOBAL_FUNCTION int operation_end(u64 context, u64 address, s64 result, int outcome)
{
	const struct operation_key place = { context, address };
	struct operation *operation = bpf_map_lookup_elem(&files_operations, &place);
	struct record record;

	if (!operation || __sync_lock_test_and_set(&operation->has_ended, true))
		return false;
	if (files_settings.threshold_ns && outcome == IO_COMPLETED &&
	    bpf_ktime_get_ns() - operation->start_ns >= files_settings.threshold_ns)
		operation->key = operation_record(NULL, NULL, operation);

	struct event_file_complete *event =
		operation->key ? RECORD_OPEN(&record, files, file_complete, 0, 0) : NULL;

	if (event) {
		event->operation = operation->key;
		event->result = result;
		event->outcome = outcome;
		record_close(&record);
	}
	bpf_map_delete_elem(&files_operations, &place);
	return true;
}

/* @operation has its file, op, api and offset, which is -1 for the file's position. Returns its
 * key. */
static __always_inline u64 operation_begin(void *ctx, struct task_state *state,
					   const struct operation_key *place,
					   struct operation *operation)
{
	struct file___io *file = (void *)operation->file;

	if (!file_is_wanted(file, operation->op) ||
	    (FILTER_ON && !file_filter_keeps(&state->filtered, operation->op)))
		return 0;
	if (operation->op == FILE_SYNC)
		operation->offset = 0;
	else if (operation->op == FILE_WRITE && BPF_CORE_READ(file, f_flags) & FILE_APPENDS)
		operation->offset = BPF_CORE_READ(file, f_inode, i_size);
	else if ((s64)operation->offset < 0)
		operation->offset = BPF_CORE_READ(file, f_pos);
	operation->inode = (u64)BPF_CORE_READ(file, f_inode);
	operation->task = task_key(state);
	if (files_settings.threshold_ns)
		operation->start_ns = bpf_ktime_get_ns();
	else
		operation->key = operation_record(ctx, state, operation);
	files_saw_operations = true;
	if (bpf_map_update_elem(&files_operations, place, operation, BPF_ANY))
		count_skipped(SOURCE_files);
	return operation->key;
}
