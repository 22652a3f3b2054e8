// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes stacks: the kernel's, the user's by frame pointers, and for samples and waits a copy to
 * unwind. A copy is never worth an event, so none is taken while the ring is half full, or the
 * recorder's backlog nearly full.
 *
 * A wait's length is unknown when its stack is taken, and a copy at every switch would cost too
 * much. So each thread remembers the places from which it was soon back, and copies only at others.
 * If such a wait turns out long after all, the recorder reads the stack of the sleeping thread.
 */
#pragma once

#include "bpf/lib/wait_walks.h"
#include "bpf/lib/waiting_call.h"

/* What a record must reserve for one stack; and for that of a sample or a wait. */
#define STACK_ROOM_BYTES \
	(sizeof(struct wire_stack) + 2 * STACK_PART_BYTES + sizeof(struct user_sleep))
#define STACK_COPY_ROOM_BYTES (STACK_ROOM_BYTES + COPY_ROOM_BYTES)

#define BRIEF_WAIT_NS 250000
/* Waits may fill a ring once a second with copies, and an eighth of it at once. */
#define COPY_REFILL_NS 1000000000ULL
#define COPY_BURST_NS (COPY_REFILL_NS / 8)
#define PF_VCPU 0x1

static __always_inline u32 stack_frame_count(long size_bytes)
{
	u64 count = size_bytes > 0 ? (u64)size_bytes / sizeof(u64) : 0;

	OPAQUE(count);
	return count & WIRE_STACK_DEPTH;
}

/* Fills @stack, which has STACK_ROOM_BYTES, for the current task. Returns the bytes used. */
static __always_inline u32 stack_take_as(void *ctx, struct wire_stack *stack,
					 const struct task_state *state, u32 flags,
					 enum walk_occasion occasion)
{
	u64 *out = stack->addresses;
	u32 kernel = stack_frame_count(kernel_walk(ctx, state, out, occasion));
	u32 user = 0;

	if (!(state->flags & TASK_KERNEL) && !(flags & WIRE_STACK_USER_CUT) && user_stack_exists())
		user = stack_frame_count(occasion == WALK_WAITER ? wait_user_walk(ctx, out + kernel)
								 : bpf_get_stack(ctx, out + kernel,
										 STACK_PART_BYTES,
										 BPF_F_USER_STACK));
	*stack = (struct wire_stack){ state->pid, state->tid, kernel, user, flags };
	return sizeof(*stack) + (kernel + user) * sizeof(u64);
}

static __always_inline u32 stack_take(void *ctx, struct wire_stack *stack,
				      const struct task_state *state, u32 flags)
{
	return stack_take_as(ctx, stack, state, flags, WALK_ELSEWHERE);
}

static __always_inline u64 record_add_stack(struct record *record, void *ctx,
					    const struct task_state *state, u32 flags)
{
	return record_added(record, WIRE_STACK, stack_take(ctx, record_end(record), state, flags));
}

static __always_inline bool stack_can_be_copied(const struct wire_stack *stack,
						struct task_struct *task __attribute__((unused)))
{
	return stack->user_count && stack->pid && REGS_CAN_BE_UNWOUND(user_registers(task));
}

/* A program that is loaded again from its bare instructions cannot call bpf_loop(), as it would for
 * @scripts. */
static __always_inline u32 stack_add_copy(struct wire_stack *stack, u32 used_bytes, bool scripts)
{
	struct user_copy *copy = (void *)stack + used_bytes;
	const u32 copied_bytes = (u16)user_copy_take((void *)copy);
	const u32 count = scripts ? (u16)script_frames_take((void *)copy + copied_bytes, stack->pid,
							    copy->thread_pointer)
				  : 0;

	stack->flags |= WIRE_STACK_WITH_COPY;
	copy->script_count = count;
	return (u16)(copied_bytes + count * sizeof(struct script_frame));
}

static __always_inline u32 stack_add_sleep(struct wire_stack *stack, u32 used_bytes,
					   struct task_struct *task)
{
	stack->flags |= WIRE_STACK_WITH_SLEEP;
	return user_sleep_note((void *)stack + used_bytes, task, stack->tid);
}

/* The record needs STACK_COPY_ROOM_BYTES. */
static __always_inline u64 record_add_sample_stack(struct record *record, void *ctx,
						   const struct task_state *state)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct wire_stack *stack = record_end(record);
	u32 size_bytes = stack_take(ctx, stack, state, WIRE_STACK_SAMPLED);

	/* KVM leaves this set until it has handled the interrupt that stopped the guest. */
	if (task->flags & PF_VCPU)
		stack->flags |= WIRE_STACK_GUEST;
	/* The kernel then gives no frames at all, but those of the host's program can be unwound.
	 */
	if (task->flags & PF_VCPU && size_bytes == sizeof(*stack)) {
		stack->addresses[0] = REGS_IP(user_registers(task));
		stack->user_count = 1;
		size_bytes += sizeof(u64);
	}
	if (stack_can_be_copied(stack, task) && record->position < record->ring->copy_limit)
		size_bytes += stack_add_copy(stack, size_bytes, true);
	return record_added(record, WIRE_STACK, size_bytes);
}

static __always_inline bool copy_is_affordable(const struct record *record)
{
	return record->ring->cpu.copies_paid_ns < record->event->time_ns + COPY_BURST_NS &&
	       record->position < record->ring->copy_limit;
}

static __always_inline u32 stack_add_paid_copy(const struct record *record,
					       struct wire_stack *stack, u32 used_bytes,
					       bool scripts)
{
	struct cpu_state *cpu = &record->ring->cpu;
	u32 copied_bytes = stack_add_copy(stack, used_bytes, scripts);
	u64 now_ns = record->event->time_ns;

	cpu->copies_paid_ns = (cpu->copies_paid_ns > now_ns ? cpu->copies_paid_ns : now_ns) +
			      copied_bytes * COPY_REFILL_NS / settings.ring_bytes;
	return copied_bytes;
}

static __always_inline u64 *place_word(struct wait_history *history, u64 place)
{
	OPAQUE(place);
	return &history->brief_places[place / 64 % WAIT_PLACE_WORDS];
}

/* The time since the thread's last switch bounds the length of its last wait. */
static __always_inline bool wait_may_be_long(struct wait_history *history,
					     const struct pt_regs *registers, bool blocks,
					     u64 now_ns)
{
	const u64 hash = (REGS_IP(registers) ^ registers->sp << 20) * 0x9e3779b97f4a7c15ULL;
	const u64 place = (hash >> (64 - WAIT_PLACE_BITS) & ~1ULL) | blocks;
	const u64 last = 1ULL << (history->last_place & 63);
	u64 *word = place_word(history, history->last_place);

	if (now_ns - history->last_ns < BRIEF_WAIT_NS)
		*word |= last;
	else
		*word &= ~last;
	history->last_ns = now_ns;
	history->last_place = (u16)place;
	return !(*place_word(history, place) >> (place & 63) & 1);
}

/* As a function of its own, it does not double the verifier's paths through its caller. */
GLOBAL_FUNCTION int task_is_ours(u64 address)
{
	const struct task_state *state = task_find(address);

	return state && state->membership & MEMBER_RECORDER;
}

/*
 * For a thread that is leaving its CPU to the task at @successor. The record needs
 * STACK_COPY_ROOM_BYTES.
 *
 * Where it yields to the recorder in the middle of its own code, that is a new place nearly every
 * time. To name it, the recorder and its namer would wake each other, and so stop it at yet
 * another.
 */
static __always_inline u64 record_add_wait_stack(struct record *record, void *ctx,
						 struct task_state *state, bool blocks,
						 u64 successor)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct wire_stack *stack = record_end(record);
	const bool is_cut = !blocks && !(state->flags & TASK_KERNEL) &&
			    (s32)CALL_NUMBER(user_registers(task)) < 0 && task_is_ours(successor);
	u32 size_bytes =
		stack_take_as(ctx, stack, state, is_cut ? WIRE_STACK_USER_CUT : 0, WALK_WAITER);

	/* The recorder's own waits would make work for it, and so more of them. */
	if (!stack_can_be_copied(stack, task) || state->membership & MEMBER_RECORDER)
		return record_added(record, WIRE_STACK, size_bytes);
	if (wait_may_be_long(&state->waits, user_registers(task), blocks, record->event->time_ns) &&
	    copy_is_affordable(record))
		size_bytes += stack_add_paid_copy(record, stack, size_bytes, true);
	else if (blocks)
		size_bytes += stack_add_sleep(stack, size_bytes, task);
	return record_added(record, WIRE_STACK, size_bytes);
}

/* For a task that wakes another, or has had a major fault. The record needs STACK_COPY_ROOM_BYTES.
 */
static __always_inline u64 record_add_waker_stack_as(struct record *record, void *ctx,
						     struct task_state *state, bool worth_a_copy,
						     bool scripts, enum walk_occasion occasion)
{
	struct wire_stack *stack = record_end(record);
	u8 muted = state->calls.muted;

	/* What this calls is no part of a measured call. */
	state->calls.muted = true;
	u32 size_bytes = stack_take_as(ctx, stack, state, 0, occasion);

	if (worth_a_copy && !(state->membership & MEMBER_RECORDER) &&
	    stack_can_be_copied(stack, bpf_get_current_task_btf()) && copy_is_affordable(record))
		size_bytes += stack_add_paid_copy(record, stack, size_bytes, scripts);
	state->calls.muted = muted;
	return record_added(record, WIRE_STACK, size_bytes);
}

static __always_inline u64 record_add_waker_stack(struct record *record, void *ctx,
						  struct task_state *state, bool worth_a_copy,
						  bool scripts)
{
	return record_add_waker_stack_as(record, ctx, state, worth_a_copy, scripts, WALK_ELSEWHERE);
}

static __always_inline u64 record_add_kernel_stack_as(struct record *record, void *ctx, u32 flags,
						      enum walk_occasion occasion)
{
	struct wire_stack *stack = record_end(record);

	stack->kernel_count = stack_frame_count(kernel_walk(ctx, NULL, stack->addresses, occasion));
	stack->flags = flags;
	return record_added(record, WIRE_STACK, sizeof(*stack) + stack->kernel_count * sizeof(u64));
}

static __always_inline u64 record_add_kernel_stack(struct record *record, void *ctx, u32 flags)
{
	return record_add_kernel_stack_as(record, ctx, flags, WALK_ELSEWHERE);
}

/* The stack of another task, which is off its CPU. The recorder reads its user frames. */
static __always_inline u64 record_add_stack_of(struct record *record, struct task_struct *task,
					       const struct task_state *state)
{
	struct wire_stack *stack = record_end(record);
	u32 kernel =
		stack_frame_count(bpf_get_task_stack(task, stack->addresses, STACK_PART_BYTES, 0));
	u32 size_bytes = sizeof(*stack) + kernel * sizeof(u64);

	*stack = (struct wire_stack){ state->pid, state->tid, kernel, 0, 0 };
	if (state->flags & TASK_KERNEL || !task->mm)
		return record_added(record, WIRE_STACK, size_bytes);
	stack->addresses[kernel] = REGS_IP(user_registers(task));
	stack->user_count = 1;
	size_bytes += sizeof(u64);
	if (stack_can_be_copied(stack, task))
		size_bytes += stack_add_sleep(stack, size_bytes, task);
	return record_added(record, WIRE_STACK, size_bytes);
}
