// SPDX-License-Identifier: GPL-2.0-or-later
/* A system call's ABI and arguments, for the sources that watch its tracepoints. */
#pragma once

#include "bpf/lib/path.h"
#include "bpf/lib/user_stack.h"

#define USER_STRING_ROOM_BYTES (PATH_MAX_BYTES + 8)

#ifdef __TARGET_ARCH_arm64
/* What follows the registers that a program has. */
struct syscall_entry {
	u64 orig_x0;
	s32 number;
};

static __always_inline bool syscall_is_32_bit(struct task_struct *task,
					      const struct pt_regs *registers)
{
	return !REGS_ARE_64_BIT(registers);
}

static __always_inline u64 syscall_argument(const struct pt_regs *registers, bool is_32_bit,
					    int index)
{
	const volatile struct syscall_entry *entry = (const void *)(registers + 1);
	u64 value = index ? ((const volatile u64 *)registers->regs)[index] : entry->orig_x0;

	return is_32_bit ? (u32)value : value;
}

/* For the current task. It is -1 once sigreturn has restored other registers. */
static __always_inline s32 syscall_number(const struct pt_regs *registers)
{
	return ((const volatile struct syscall_entry *)(registers + 1))->number;
}

/* The number of the call that @task is in, or -1. A running task's registers may be stale. */
static __always_inline s32 syscall_under_way(struct task_struct *task,
					     const struct pt_regs *registers)
{
	return task->on_cpu ? -1 : syscall_number(registers);
}
#else
#define THREAD_IN_32_BIT_SYSCALL 2 /* TS_COMPAT */
#define RESULT_UNTIL_RETURN (-38) /* ENOSYS */

struct thread_info___syscall {
	u32 status;
} CORE;

struct task_struct___syscall {
	struct thread_info___syscall thread_info;
} CORE;

/* It is the call that has an ABI, not the program: any may use `int $0x80`. */
static __always_inline bool
syscall_is_32_bit(struct task_struct *task, const struct pt_regs *registers __attribute__((unused)))
{
	return ((struct task_struct___syscall *)task)->thread_info.status &
	       THREAD_IN_32_BIT_SYSCALL;
}

/* Both are loaded before one is chosen, since the verifier wants constant offsets. */
#define SYSCALL_REGISTER(native, compat) \
	({ \
		u64 wide_ = registers->native, narrow_ = registers->compat; \
		is_32_bit ? (u32)narrow_ : wide_; \
	})

/* @index is a constant. */
static __always_inline u64 syscall_argument(const volatile struct pt_regs *registers,
					    bool is_32_bit, int index)
{
	switch (index) {
	case 0:
		return SYSCALL_REGISTER(di, bx);
	case 1:
		return SYSCALL_REGISTER(si, cx);
	case 2:
		return SYSCALL_REGISTER(dx, dx);
	case 3:
		return SYSCALL_REGISTER(r10, si);
	case 4:
		return SYSCALL_REGISTER(r8, di);
	default:
		return SYSCALL_REGISTER(r9, bp);
	}
}

/* For the current task. It is -1 once sigreturn has restored other registers. */
static __always_inline s32 syscall_number(const struct pt_regs *registers)
{
	return (s32)registers->orig_ax;
}

/* The number of the call that @task is in, or -1. */
static __always_inline s32 syscall_under_way(struct task_struct *task __attribute__((unused)),
					     const struct pt_regs *registers)
{
	return (s64)registers->ax == RESULT_UNTIL_RETURN ? syscall_number(registers) : -1;
}
#endif

struct trace_event_raw_sys_enter {
	long id;
} CORE;

struct trace_event_raw_sys_exit {
	long ret;
} CORE;

/*
 * The programs @enter and @leave, which call SOURCE_enter() and SOURCE_exit(), and their classic
 * stand-ins. Those return 1, since 0 would hide the event from anyone else who records it.
 */
#define SYSCALL_PROGRAMS(source, enter, leave) \
	SEC("tp_btf/sys_enter") \
	int krec_##source##_##enter(u64 *ctx) \
	{ \
		source##_enter(ctx, (void *)ctx[0], ctx[1]); \
		return 0; \
	} \
	SEC("tp_btf/sys_exit") \
	int krec_##source##_##leave(u64 *ctx) \
	{ \
		source##_exit(ctx, (void *)ctx[0], (s64)ctx[1]); \
		return 0; \
	} \
	SEC("?tracepoint/raw_syscalls/sys_enter") \
	int krec_##source##_classic_##enter(struct trace_event_raw_sys_enter *ctx) \
	{ \
		source##_enter(ctx, user_registers(bpf_get_current_task_btf()), ctx->id); \
		return 1; \
	} \
	SEC("?tracepoint/raw_syscalls/sys_exit") \
	int krec_##source##_classic_##leave(struct trace_event_raw_sys_exit *ctx) \
	{ \
		source##_exit(ctx, user_registers(bpf_get_current_task_btf()), ctx->ret); \
		return 1; \
	}

/* It needs USER_STRING_ROOM_BYTES. The field is absent if the string is not in memory. */
static __always_inline u64 record_add_user_string(struct record *record, u64 address)
{
	long size =
		bpf_probe_read_user_str(record_end(record), PATH_MAX_BYTES + 1, (void *)address);

	if (size <= 0 || size > PATH_MAX_BYTES + 1)
		return 0;
	return record_added(record, WIRE_STRING | (size > PATH_MAX_BYTES ? WIRE_CUT : 0), size);
}
