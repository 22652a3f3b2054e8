// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the kernel's stack, and the user's by frame pointers. */
#pragma once

#include "bpf/task.h"

#define STACK_PART_BYTES (WIRE_STACK_DEPTH * sizeof(u64))
/* What a record must reserve for one stack. */
#define STACK_ROOM_BYTES (sizeof(struct wire_stack) + 2 * STACK_PART_BYTES)

static __always_inline u32 stack_frame_count(long size_bytes)
{
	u64 count = size_bytes > 0 ? (u64)size_bytes / sizeof(u64) : 0;

	OPAQUE(count);
	return count & WIRE_STACK_DEPTH;
}

/* Fills @stack, which has STACK_ROOM_BYTES, for the current task. Returns the bytes used. */
static __always_inline u32 stack_take(void *ctx, struct wire_stack *stack,
				      const struct task_state *state, u32 flags)
{
	u32 kernel = stack_frame_count(bpf_get_stack(ctx, stack->addresses, STACK_PART_BYTES, 0));
	u32 user = 0;

	if (!(state->flags & TASK_KERNEL))
		user = stack_frame_count(bpf_get_stack(ctx, stack->addresses + kernel,
						       STACK_PART_BYTES, BPF_F_USER_STACK));
	*stack = (struct wire_stack){ state->pid, state->tid, kernel, user, flags };
	return sizeof(*stack) + (kernel + user) * sizeof(u64);
}

static __always_inline u64 record_add_stack(struct record *record, void *ctx,
					    const struct task_state *state, u32 flags)
{
	return record_added(record, WIRE_STACK, stack_take(ctx, record_end(record), state, flags));
}

/* The stack of another task, which is asleep. Of its user frames, only the first can be had. */
static __always_inline u64 record_add_stack_of(struct record *record, struct task_struct *task,
					       const struct task_state *state)
{
	struct wire_stack *stack = record_end(record);
	u32 kernel =
		stack_frame_count(bpf_get_task_stack(task, stack->addresses, STACK_PART_BYTES, 0));
	u32 user = !(state->flags & TASK_KERNEL);

	if (user)
		bpf_probe_read_kernel(
			&stack->addresses[kernel], sizeof(u64),
			&REGS_IP((struct pt_regs *)address_of((void *)bpf_task_pt_regs(task))));
	*stack = (struct wire_stack){ state->pid, state->tid, kernel, user,
				      user ? WIRE_STACK_USER_CUT : 0 };
	return record_added(record, WIRE_STACK, sizeof(*stack) + (kernel + user) * sizeof(u64));
}
