// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the current thread's user registers and stack, for code without frame pointers. */
#pragma once

#include "bpf/lib/script_frames.h"
#include "bpf/wire/user_copy.h"

#define COPY_PAGE_BYTES 4096
#define COPY_ROOM_BYTES \
	(sizeof(struct user_copy) + USER_COPY_MAX_BYTES + sizeof(struct script_room))
/* Beyond this distance, an address is not the top of the stack in use. */
#define STACK_SIZE_MAX_BYTES (8 << 20)
#define RETURN_PROBES_MAX 16

struct mm_struct___stack {
	unsigned long start_stack, end_code;
} CORE;

struct return_instance {
	unsigned long stack, orig_ret_vaddr;
	struct return_instance *next;
} CORE;

struct uprobe_task {
	struct return_instance *return_instances;
} CORE;

struct thread_struct {
#ifdef __TARGET_ARCH_arm64
	struct {
		unsigned long tp_value;
	} CORE uw;
#else
	unsigned long fsbase;
#endif
} CORE;

struct task_struct___stack {
	struct mm_struct___stack *mm;

	unsigned long nvcsw, nivcsw;
	struct uprobe_task *utask;
	struct thread_struct thread;
} CORE;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct switch_counts));
} switch_counts SEC(".maps");

#ifdef __TARGET_ARCH_arm64
#define REGS_FP(registers) ((registers)->regs[29])
#define REGS_LINK(registers) ((registers)->regs[30])
#define REGS_ARE_64_BIT(registers) (!((registers)->pstate & 0x10))
#define REGS_CAN_BE_UNWOUND(registers) REGS_ARE_64_BIT(registers)
#define THREAD_POINTER(task) BPF_CORE_READ(task, thread.uw.tp_value)

static __always_inline void registers_store(u64 *into, const struct pt_regs *from)
{
	bpf_probe_read_kernel(into, REGISTER_COUNT * sizeof(u64), from);
}

/* A return probe replaces the link register, which the function then saves where it likes. */
static __always_inline void return_probes_undo(struct user_copy *copy, u64 size_bytes,
					       struct task_struct___stack *task)
{
}
#else
#define REGS_FP(registers) ((registers)->bp)
#define REGS_LINK(registers) 0
#define REGS_ARE_64_BIT(registers) ((u16)(registers)->cs != 0x23)
#define REGS_CAN_BE_UNWOUND(registers) true
#define THREAD_POINTER(task) BPF_CORE_READ(task, thread.fsbase)

static __always_inline void registers_store(volatile u64 *into, const struct pt_regs *from)
{
	into[0] = from->ax;
	into[1] = from->dx;
	into[2] = from->cx;
	into[3] = from->bx;
	into[4] = from->si;
	into[5] = from->di;
	into[REGISTER_FP] = from->bp;
	into[REGISTER_SP] = from->sp;
	into[8] = from->r8;
	into[9] = from->r9;
	into[10] = from->r10;
	into[11] = from->r11;
	into[12] = from->r12;
	into[13] = from->r13;
	into[14] = from->r14;
	into[15] = from->r15;
	into[REGISTER_PC] = from->ip;
}

/* A return probe puts its trampoline's address in place of the caller's. */
static __always_inline void return_probes_undo(struct user_copy *copy, u64 size_bytes,
					       struct task_struct___stack *task)
{
	if (!bpf_core_field_exists(task->utask) || !task->utask)
		return;
	struct return_instance *probe = BPF_CORE_READ(task, utask, return_instances);

	for (int i = 0; probe && i < RETURN_PROBES_MAX; i++) {
		u64 offset = BPF_CORE_READ(probe, stack) - copy->address;

		if (offset < size_bytes) {
			OPAQUE(offset);
			*(u64 *)(copy->memory + (offset & (USER_COPY_MAX_BYTES - sizeof(u64)))) =
				BPF_CORE_READ(probe, orig_ret_vaddr);
		}
		probe = BPF_CORE_READ(probe, next);
	}
}
#endif

static __always_inline struct pt_regs *user_registers(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task);
}

/* Until an exec has loaded the new program, the registers are those of one that is gone. */
static __always_inline bool user_stack_exists(void)
{
	struct task_struct___stack *task = (void *)bpf_get_current_task_btf();

	return BPF_CORE_READ(task, mm, end_code);
}

/*
 * The first thread's stack ends at its arguments, and another's at its thread-local storage.
 * Returns 0 for any other stack, such as a coroutine's.
 */
static __always_inline u64 stack_top(struct task_struct___stack *task, u64 pointer)
{
	u64 first = BPF_CORE_READ(task, mm, start_stack) - pointer,
	    other = THREAD_POINTER(task) - pointer;
	u64 nearest = first < other ? first : other;

	return nearest < STACK_SIZE_MAX_BYTES ? pointer + nearest : 0;
}

/* More than a copy takes, for the verifier's sake. A ring's spare room covers it. */
struct copy_room {
	u64 words[(COPY_ROOM_BYTES + 2 * COPY_PAGE_BYTES) / sizeof(u64)];
};

/*
 * Fills @room, which has COPY_ROOM_BYTES, and returns the bytes used. A read fails whole if any
 * page is absent, as those of a large unused buffer are, so each page is read by itself.
 */
GLOBAL_FUNCTION int user_copy_take(struct copy_room *room)
{
	struct user_copy *copy = (void *)room;

	if (!copy)
		return 0;
	struct task_struct___stack *task = (void *)bpf_get_current_task_btf();
	const struct pt_regs *registers = user_registers((void *)task);
	u64 top = stack_top(task, registers->sp), start = (registers->sp - RED_ZONE_BYTES) & ~7ULL;
	u64 end = start + USER_COPY_MAX_BYTES, at = start;

	if (top && top < end)
		end = (top + 7) & ~7ULL;
	registers_store(copy->registers, registers);
	copy->address = start;
	copy->thread_pointer = THREAD_POINTER(task);
	copy->switches = task->nvcsw + task->nivcsw;
	copy->is_32_bit = !REGS_ARE_64_BIT(registers);
	for (int page = 0; page <= USER_COPY_MAX_BYTES / COPY_PAGE_BYTES && at < end; page++) {
		u64 next = (at | (COPY_PAGE_BYTES - 1)) + 1;
		u64 size_bytes = (next < end ? next : end) - at, offset = at - start;

		OPAQUE(size_bytes);
		OPAQUE(offset);
		if (bpf_probe_read_user(copy->memory + (offset & (USER_COPY_MAX_BYTES - 1)),
					size_bytes & (2 * COPY_PAGE_BYTES - 1), (void *)at) &&
		    !top && page)
			break;
		at += size_bytes;
	}
	if (!copy->is_32_bit)
		return_probes_undo(copy, at - start, task);
	return sizeof(*copy) + (at - start);
}

static __always_inline u32 user_sleep_note(struct user_sleep *sleep, struct task_struct *task,
					   u32 tid)
{
	const struct task_struct___stack *counted = (void *)task;
	const struct pt_regs *registers = user_registers(task);
	u64 switches = counted->nvcsw + counted->nivcsw;
	struct switch_counts *counts = bpf_map_lookup_elem(&switch_counts, &(u32){ 0 });

	*sleep = (struct user_sleep){
		registers->sp,		 REGS_FP(registers),	      REGS_LINK(registers),
		THREAD_POINTER(counted), !REGS_ARE_64_BIT(registers), switches
	};
	if (counts)
		counts->slots[SWITCH_COUNT_SLOT(tid)] = (u32)switches;
	return sizeof(*sleep);
}
