// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `files`. It watches system calls, not filesystems, so that one program serves every
 * filesystem and needs no function probes.
 */
#include "bpf/sources/files_aio.h"
#include "bpf/sources/files_uring.h"

#define ERRNO_INTERRUPTED 4
/* ERESTARTSYS and its kin, which a program never sees. */
#define ERRNO_RESTART_FIRST 512
#define ERRNO_RESTART_LAST 516

/* The system call that a thread is in. */
struct file_call {
	u64 start_ns; /* 0 outside one */
	u64 file, user_path; /* addresses, or 0 */
	u64 source; /* the file that a copy reads */
	s64 offset; /* or -1 for the file's position */
	u32 fd, source_fd;
	u16 number;
	u8 op, api;
	u8 doubts; /* the task's, at the entry */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct file_call);
} files_calls SEC(".maps");

struct file_arguments {
	u64 first, second, third, fourth, offset;
};

static __always_inline struct file_arguments file_arguments_of(const struct pt_regs *registers,
							       enum file_abi abi)
{
	bool narrow = abi == FILES_ABI_32_BIT;
	u64 high = syscall_argument(registers, narrow, 4) << 32;

	return (struct file_arguments){
		syscall_argument(registers, narrow, 0), syscall_argument(registers, narrow, 1),
		syscall_argument(registers, narrow, 2), syscall_argument(registers, narrow, 3),
		syscall_argument(registers, narrow, 3) | (narrow ? high : 0)
	};
}

/* Returns whether it was recorded. @start_ns is 0 if the call starts now. */
static __always_inline bool file_begin_record(void *ctx, struct task_state *state,
					      const struct file_call *call, struct file___io *file,
					      u64 start_ns)
{
	u32 key = task_key(state);
	struct record record;
	struct event_file_begin *event =
		RECORD_OPEN(&record, files, file_begin, key,
			    STACK_ROOM_BYTES + FILE_ROOM_BYTES + PATH_ROOM_BYTES);

	if (!event)
		return false;
	event->op = call->op;
	event->api = call->api;
	event->serial = SERIAL_OF(++state->files_recorded);
	event->elapsed_ns = start_ns ? event->head.time_ns - start_ns : 0;
	event->stack = record_add_stack(&record, ctx, state, 0);
	if (file) {
		event->fs = record_add_fs(&record, file);
		event->path = record_add_file(&record, (struct file *)file);
	}
	event->source_path = record_add_file(&record, (struct file *)call->source);
	record_close(&record);
	return true;
}

/* It is a read or a write where the other end is a pipe or a socket. */
GLOBAL_FUNCTION int transfer_describe(struct file_call *call, int shape,
				      const struct file_arguments *arguments)
{
	if (!call || !arguments)
		return false;

	const bool sends = shape == SHAPE_SENDFILE;
	const u32 in = sends ? arguments->second : arguments->first,
		  out = sends ? arguments->first : arguments->third;
	void *task = (void *)bpf_get_current_task(), *source = file_of_descriptor(task, in),
	     *destination = file_of_descriptor(task, out);
	const bool reads = file_is_wanted(source, FILE_READ),
		   writes = file_is_wanted(destination, FILE_WRITE);
	const u64 offset_address = writes  ? (sends ? 0 : arguments->fourth)
				   : sends ? arguments->third
					   : arguments->second;

	call->op = !writes ? FILE_READ : reads ? FILE_COPY : FILE_WRITE;
	call->fd = writes ? out : in;
	call->file = (u64)(writes ? destination : source);
	call->source_fd = in;
	call->source = reads && writes ? (u64)source : 0;
	if (!offset_address ||
	    bpf_probe_read_user(&call->offset, sizeof(call->offset), (void *)offset_address))
		call->offset = -1;
	return reads || writes;
}

static __always_inline bool file_call_describe(struct file_call *call, enum file_shape shape,
					       const struct file_arguments *arguments)
{
	if (shape == SHAPE_PATH_FIRST || shape == SHAPE_PATH_SECOND) {
		call->user_path = shape == SHAPE_PATH_FIRST ? arguments->first : arguments->second;
		return true;
	}
	if (shape == SHAPE_NO_FILE)
		return true;
	if (shape == SHAPE_SPLICE || shape == SHAPE_SENDFILE)
		return transfer_describe(call, shape, arguments);
	struct file___io *file =
		file_of_own_descriptor((void *)bpf_get_current_task_btf(), arguments->first);

	call->fd = arguments->first;
	call->file = (u64)file;
	call->offset = shape == SHAPE_POSITIONED ? (s64)arguments->offset : -1;
	/* Linux appends even where an offset is given. */
	if (call->offset != -1 && call->op == FILE_WRITE &&
	    BPF_CORE_READ(file, f_flags) & FILE_APPENDS)
		call->offset = BPF_CORE_READ(file, f_inode, i_size);
	return file_is_wanted(file, call->op);
}

/* It is not inlined, so that AIO has the room on the stack. */
static __noinline int file_call_begin(void *ctx, struct task_state *state, u64 kind, u16 number,
				      const struct file_arguments *arguments)
{
	const volatile struct file_syscall *syscall =
		&files_settings.syscalls[kind % (FILES_ABI_COUNT * FILES_SYSCALL_NUMBERS)];
	struct file_call call = { .number = number, .op = syscall->op, .api = syscall->api };

	if (!file_call_describe(&call, syscall->shape, arguments) ||
	    (FILTER_ON && !file_filter_keeps(&state->filtered, call.op)))
		return 0;

	struct file_call *kept = bpf_task_storage_get(&files_calls, bpf_get_current_task_btf(),
						      NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!kept) {
		count_skipped(SOURCE_files);
		return 0;
	}
	if (kept->start_ns)
		count_unmatched(SOURCE_files, 1);
	call.doubts = state->doubts;
	if (files_settings.threshold_ns)
		call.start_ns = bpf_ktime_get_ns();
	else
		call.start_ns = file_begin_record(ctx, state, &call, (void *)call.file, 0);
	*kept = call;
	return 0;
}

static __always_inline int files_enter(void *ctx, const struct pt_regs *registers, u64 own_number)
{
	enum file_abi abi = syscall_is_32_bit(bpf_get_current_task_btf(), registers)
				    ? FILES_ABI_32_BIT
				    : FILES_ABI_NATIVE;
	u64 number = own_number;

	/* Or clang tests one copy and uses another, whose bounds 6.1 does not know. */
	OPAQUE(number);
	if (number >= FILES_SYSCALL_NUMBERS)
		return 0;
	number += (u64)abi * FILES_SYSCALL_NUMBERS;
	enum file_shape shape = files_settings.syscalls[number].shape;

	if (shape == SHAPE_NONE)
		return 0;

	struct task_state *state = task_current();

	if (!task_in_scope_not_us(state))
		return 0;

	const struct file_arguments arguments = file_arguments_of(registers, abi);

	if (shape != SHAPE_AIO_SUBMIT && shape != SHAPE_AIO_COLLECT)
		return file_call_begin(ctx, state, number, own_number, &arguments);
	aio_enter(ctx, shape, arguments.first, arguments.second,
		  shape == SHAPE_AIO_SUBMIT ? arguments.third : arguments.fourth);
	return 0;
}

static __always_inline void open_end_record(const struct task_state *state,
					    const struct file_call *call, s64 result)
{
	struct file___io *file =
		result < 0 ? NULL
			   : file_of_own_descriptor((void *)bpf_get_current_task_btf(), result);
	struct record record;
	struct event_file_end *event =
		RECORD_OPEN(&record, files, file_end, state->key, FILE_ROOM_BYTES);

	if (!event)
		return;
	event->serial = SERIAL_OF(state->files_recorded);
	event->result = result < 0 ? result : 0;
	if (file) {
		event->fs = record_add_fs(&record, file);
		event->path = record_add_file(&record, (struct file *)file);
	} else {
		event->path = record_add_user_string(&record, call->user_path);
	}
	record_close(&record);
}

/* The position afterwards, less what was moved, is right for an append too. */
static __always_inline void transfer_end_record(const struct task_state *state,
						const struct file_call *call,
						struct file___io *file, s64 result)
{
	s64 offset = call->offset;
	struct record record;

	if (call->op == FILE_SYNC)
		offset = 0;
	else if (offset == -1)
		offset = BPF_CORE_READ(file, f_pos) - (result > 0 ? result : 0);
	struct event_file_end *event = RECORD_OPEN(&record, files, file_end, state->key, 0);

	if (!event)
		return;
	event->serial = SERIAL_OF(state->files_recorded);
	event->result = result;
	event->offset = offset < 0 ? 0 : offset;
	record_close(&record);
}

static __always_inline int files_exit(void *ctx, const struct pt_regs *registers, s64 result)
{
	if (files_saw_aio)
		aio_exit(result);

	struct file_call *call =
		bpf_task_storage_get(&files_calls, bpf_get_current_task_btf(), NULL, 0);

	if (!call || !call->start_ns)
		return 0;
	struct task_state *state = task_find(bpf_get_current_task());
	u64 start_ns = call->start_ns;

	call->start_ns = 0;
	if (!state || call->doubts != state->doubts || call->number != syscall_number(registers)) {
		count_unmatched(SOURCE_files, 1);
		return 0;
	}
	if (files_settings.threshold_ns &&
	    bpf_ktime_get_ns() - start_ns < files_settings.threshold_ns)
		return 0;
	struct file___io *file =
		call->file ? file_of_own_descriptor((void *)bpf_get_current_task_btf(), call->fd)
			   : NULL;

	/* If another thread has closed it meanwhile, it may be gone. */
	if ((u64)file != call->file)
		file = NULL;
	if (call->source && (u64)file_of_descriptor((void *)bpf_get_current_task(),
						    call->source_fd) != call->source)
		call->source = 0;
	if (files_settings.threshold_ns && !file_begin_record(ctx, state, call, file, start_ns))
		return 0;
	if (result <= -ERRNO_RESTART_FIRST && result >= -ERRNO_RESTART_LAST)
		result = -ERRNO_INTERRUPTED;
	if (call->op == FILE_OPEN)
		open_end_record(state, call, result);
	else
		transfer_end_record(state, call, file, result);
	return 0;
}

SYSCALL_PROGRAMS(files, enter, exit)
