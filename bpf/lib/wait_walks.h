// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stacks of a thread that leaves its CPU or wakes another, as the kernel's helper would give
 * them, at a fraction of its cost. On x86 that helper is three quarters of what a context switch
 * costs us: it looks up an ORC entry for each kernel frame, and usually ends the user's frames with
 * a page fault.
 *
 * Each CPU remembers some kernel stacks, with the place of every return address on the stack. A
 * return address fixes the size of its caller's frame, and so the place of the next one: if all are
 * found in their places, a walk would find the same. The one gap of varying size, the random offset
 * of a system call, lies just beneath the outermost frame, whose place is counted from the top.
 * Of a softirq, only the frames on the CPU's interrupt stack are wanted, and the same holds there.
 */
#pragma once

#include "bpf/lib/user_stack.h"

#define STACK_PART_BYTES (WIRE_STACK_DEPTH * sizeof(u64))

struct walked {
	u64 addresses[WIRE_STACK_DEPTH + 1];
};

/* The tracepoints of both have interrupts off, so none of this nests. */
enum walk_occasion {
	WALK_ELSEWHERE,
	WALK_WAITER,
	WALK_WAKER,
	WALK_SOFTIRQ_WAKER,
};

#ifdef __TARGET_ARCH_x86
#define KNOWN_STACK_BITS 8
#define KNOWN_STACK_DEPTH 32
/* The program and its caller lie beneath the tracepoint's arguments, and never change. */
#define OWN_FRAMES 2
/* Finding the places costs as much as a walk, and most tries meet an address twice. */
#define MISSES_PER_TRY 16
#define KERNEL_STACK_MAX_WORDS 1024
/* Nothing is mapped here, where a register that is no frame pointer most often points. */
#define USER_LOWEST_ADDRESS 65536
#define USER_WINDOW_BYTES 1024

struct frame_record {
	u64 outer, return_address;
};

struct known_stack {
	u32 count; /* or 0 */
	u16 misses;
	u16 in_softirq;
	u64 addresses[KNOWN_STACK_DEPTH];
	u16 offsets[KNOWN_STACK_DEPTH]; /* from the tracepoint's arguments */
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1 << KNOWN_STACK_BITS);
	__type(key, u32);
	__type(value, struct known_stack);
} known_stacks SEC(".maps");

static __always_inline u64 task_outermost_place(void)
{
	return address_of(user_registers(bpf_get_current_task_btf())) - sizeof(u64);
}

/* On an interrupt stack, it is beneath the saved stack pointer. This takes @base to be in the top
 * page. */
static __always_inline u64 outermost_place(u64 base, bool in_softirq)
{
	return in_softirq ? (base | (COPY_PAGE_BYTES - 1)) + 1 - 2 * sizeof(u64)
			  : task_outermost_place();
}

/* The slot is only a guess at which stack this is. Outside a system call, its depth is the best. */
static __always_inline struct known_stack *known_stack_here(const struct task_state *state,
							    u64 base, enum walk_occasion occasion)
{
	const struct pt_regs *registers = user_registers(bpf_get_current_task_btf());
	u64 place;

	if (occasion == WALK_SOFTIRQ_WAKER)
		place = base;
	else if (state->flags & TASK_KERNEL)
		place = state->task;
	else if ((s64)registers->orig_ax < 0)
		place = address_of(registers) - base;
	else
		place = registers->ip ^ registers->sp << 52 ^ registers->orig_ax << 40;

	u32 slot = (place + occasion) * 0x9e3779b97f4a7c15ULL >> (64 - KNOWN_STACK_BITS);

	return bpf_map_lookup_elem(&known_stacks, &slot);
}

/* Only a system call has the gap. A fault can nest in another, and would pass for it. */
static __always_inline bool outermost_is(u64 address, u64 base, u64 offset, bool in_softirq)
{
	const struct pt_regs *registers = user_registers(bpf_get_current_task_btf());
	u64 place = outermost_place(base, in_softirq);

	return (place == base + offset || (!in_softirq && (s64)registers->orig_ax >= 0)) &&
	       kernel_word((void *)place) == address;
}

/* Returns the number of frames, or 0 with anything left in @out. */
GLOBAL_FUNCTION int known_stack_recall(const struct known_stack *known, u64 base,
				       struct walked *out, int in_softirq)
{
	if (!known || !out || !known->count || known->in_softirq != in_softirq)
		return 0;
#pragma clang loop unroll(disable)
	for (u64 i = 0; i < KNOWN_STACK_DEPTH; i++) {
		u64 address = out->addresses[i] = known->addresses[i];

		if (i + 1 == known->count)
			return outermost_is(address, base, known->offsets[i], in_softirq)
				       ? known->count
				       : 0;
		if (i >= OWN_FRAMES && kernel_word((void *)base + known->offsets[i]) != address)
			break;
	}
	return 0;
}

/* In a map, where the verifier follows no values and so needs few rounds of the search. */
struct place_search {
	struct known_stack draft; /* its count is that of the frames found so far */
	u64 base;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct place_search);
} place_searches SEC(".maps");

/* Earlier calls leave copies of return addresses behind, and we could not tell which is which. */
static long place_search_step(u32 word, struct place_search **context)
{
	struct known_stack *draft = &(*context)->draft;
	u64 value = kernel_word((void *)(*context)->base + word * sizeof(u64)), next = draft->count;

	if (value == draft->addresses[next % KNOWN_STACK_DEPTH]) {
		draft->offsets[next % KNOWN_STACK_DEPTH] = word * sizeof(u64);
		draft->count++;
	} else if (value == draft->addresses[(next - 1) % KNOWN_STACK_DEPTH]) {
		draft->count = 0;
		return true;
	}
	return false;
}

/* The current thread has the stack @walked, which @known did not foresee. */
GLOBAL_FUNCTION int known_stack_learn(struct known_stack *known, u64 base,
				      const struct walked *walked, u32 count, int in_softirq)
{
	if (!known || !walked || ++known->misses % MISSES_PER_TRY)
		return 0;
	struct place_search *search = bpf_map_lookup_elem(&place_searches, &(u32){ 0 });
	u64 top = outermost_place(base, in_softirq), words = (top - base) / sizeof(u64);

	if (!search || count <= OWN_FRAMES || (count > KNOWN_STACK_DEPTH && !in_softirq) ||
	    words > KERNEL_STACK_MAX_WORDS)
		return 0;
	struct known_stack *draft = &search->draft;

	bpf_probe_read_kernel(draft->addresses, sizeof(draft->addresses), walked);
	draft->count = OWN_FRAMES;
	draft->in_softirq = in_softirq;
	search->base = base;
	bpf_loop(words, place_search_step, &search, 0);
	draft->offsets[draft->count % KNOWN_STACK_DEPTH] = top - base;
	if (kernel_word((void *)top) != draft->addresses[draft->count % KNOWN_STACK_DEPTH] ||
	    ++draft->count > count || draft->count > KNOWN_STACK_DEPTH)
		return 0;
	/* Nothing is mapped above a stack's top page. */
	if (in_softirq ? bpf_probe_read_kernel(&words, 1, (void *)top + 2 * sizeof(u64)) != 0
		       : draft->count == count)
		bpf_probe_read_kernel(known, sizeof(*known), draft);
	return 0;
}

/* A read of user memory costs the same for one frame as for all those in a window. */
struct user_window {
	u64 frame; /* the next to follow */
	u64 address, size_bytes;
	u32 count; /* of the frames so far */
	u8 memory[USER_WINDOW_BYTES + sizeof(struct frame_record)] __attribute__((aligned(8)));
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct user_window);
} user_windows SEC(".maps");

/* It ends with the page, since the next one may be absent. */
static __always_inline bool user_window_move(struct user_window *window)
{
	u64 size_bytes = COPY_PAGE_BYTES - (window->frame + sizeof(u64)) % COPY_PAGE_BYTES;

	OPAQUE(size_bytes);
	if (size_bytes > USER_WINDOW_BYTES)
		size_bytes = USER_WINDOW_BYTES;
	size_bytes += sizeof(u64);
	window->address = window->frame;
	window->size_bytes = size_bytes;
	return window->frame >= USER_LOWEST_ADDRESS && size_bytes >= sizeof(struct frame_record) &&
	       !bpf_probe_read_user(window->memory, size_bytes, (void *)window->frame);
}

struct frame_walk {
	struct user_window *window;
	struct walked *out;
};

static long frame_walk_step(u32 step __attribute__((unused)), struct frame_walk *walk)
{
	struct user_window *window = walk->window;

	if ((window->frame < window->address ||
	     window->frame - window->address > window->size_bytes - sizeof(struct frame_record)) &&
	    !user_window_move(window))
		return true;
	u64 offset = window->frame - window->address;

	OPAQUE(offset);
	const struct frame_record *record = (void *)window->memory + offset % USER_WINDOW_BYTES;

	walk->out->addresses[window->count++ & WIRE_STACK_DEPTH] = record->return_address;
	window->frame = record->outer;
	return false;
}

/* Returns the number of frames, or 0 where the kernel knows better: 32-bit code, return probes. */
GLOBAL_FUNCTION int user_frames_walk(struct walked *out)
{
	struct task_struct___stack *task = (void *)bpf_get_current_task_btf();
	const struct pt_regs *registers = user_registers((void *)task);
	struct frame_walk walk = { bpf_map_lookup_elem(&user_windows, &(u32){ 0 }), out };
	struct user_window *window = walk.window;

	if (!walk.out || !window || !REGS_ARE_64_BIT(registers) ||
	    (bpf_core_field_exists(task->utask) && BPF_CORE_READ(task, utask)))
		return 0;
	walk.out->addresses[0] = REGS_IP(registers);
	window->frame = REGS_FP(registers);
	window->count = 1;
	if (user_window_move(window))
		bpf_loop(WIRE_STACK_DEPTH - 1, frame_walk_step, &walk, 0);
	return window->count;
}

/* These two return a size in bytes, like the helper. A softirq's waker needs no @state. */
static __always_inline long kernel_walk(void *ctx, const struct task_state *state, u64 *out,
					enum walk_occasion occasion)
{
	if (occasion == WALK_ELSEWHERE || settings.walks_every_stack)
		return bpf_get_stack(ctx, out, STACK_PART_BYTES, 0);

	const bool in_softirq = occasion == WALK_SOFTIRQ_WAKER;
	const u64 base = address_of(ctx);
	struct known_stack *known = known_stack_here(state, base, occasion);
	long size_bytes = known_stack_recall(known, base, (void *)out, in_softirq) * sizeof(u64);

	if (size_bytes)
		return size_bytes;
	size_bytes = bpf_get_stack(ctx, out, STACK_PART_BYTES, 0);
	known_stack_learn(known, base, (void *)out, size_bytes / sizeof(u64), in_softirq);
	return size_bytes;
}

static __always_inline long wait_user_walk(void *ctx, u64 *out)
{
	long count = settings.walks_every_stack ? 0 : user_frames_walk((void *)out);

	return count * (long)sizeof(u64)
		       ?: bpf_get_stack(ctx, out, STACK_PART_BYTES, BPF_F_USER_STACK);
}
#else
/* Frame pointers make the kernel's own walk cheap, and return addresses may be signed. */
static __always_inline long kernel_walk(void *ctx, const struct task_state *state, u64 *out,
					enum walk_occasion occasion)
{
	return bpf_get_stack(ctx, out, STACK_PART_BYTES, 0);
}

static __always_inline long wait_user_walk(void *ctx, u64 *out)
{
	return bpf_get_stack(ctx, out, STACK_PART_BYTES, BPF_F_USER_STACK);
}
#endif
