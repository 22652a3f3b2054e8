// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `calls`: probes in users' programs.
 *
 * Nothing in the program changes: the recorder probes a function's entry and the instructions by
 * which it leaves (record/sources/calls/uprobes/exits.h). At both, the stack pointer and the return
 * address are the same, and that alone pairs them. It also shows a call that was left in another
 * way, as by an exception: its frame is no longer on the stack.
 *
 * A frame's `sp` is the low half of the stack pointer, with the lowest bit set. Go moves its
 * stacks, so there it is counted from the stack's top.
 */
#include "bpf/lib/call_arguments.h"
#include "bpf/lib/call_paths.h"
#include "bpf/lib/own_stack.h"

#define GOROUTINES_MAX 32768
/* How many probed functions can share a frame, by tail calls, and still be told from a loop. */
#define TAIL_CALLS_SEARCHED 4

/* The recorder sizes and fills this. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct user_site);
} calls_user_sites SEC(".maps");

struct goroutine_name {
	u64 process, address;
};

struct goroutine {
	u64 key;
	struct call_stack calls;
};

/* Those with open calls. Nothing says when one ends inside a call, so the oldest give way. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, GOROUTINES_MAX);
	__type(key, struct goroutine_name);
	__type(value, struct goroutine);
} calls_goroutines SEC(".maps");

const struct goroutine blank_goroutine;

/* One hit of a probe. */
struct user_hit {
	u64 sp, result;
	u64 goroutine; /* the key of its tree, or 0 */
	u32 user_sp;
	u16 return_tag; /* right only while the function has nothing on the stack */
};

/* The start of Go's `g`, which its compiler and cgo both rely on. */
struct go_stack {
	u64 low, high;
};

static __always_inline bool go_stack_holds(u64 g, u64 sp, struct go_stack *stack)
{
	bpf_probe_read_user(stack, sizeof(*stack), (void *)g);
	return sp >= stack->low && sp < stack->high;
}

#ifdef __TARGET_ARCH_x86
#define SAVED_REGISTERS (sizeof(struct pt_regs) / sizeof(u64))

struct task_struct___tls {
	struct thread_struct___tls {
		unsigned long fsbase;
	} thread;
} CORE;

/* Code in assembly, and Go before 1.17, keep `g` only in the thread's own storage. */
static __always_inline u64 goroutine_address(const struct pt_regs *registers,
					     struct go_stack *stack)
{
	if (go_stack_holds(registers->r14, registers->sp, stack))
		return registers->r14;
	u64 g = user_word(
		BPF_CORE_READ((struct task_struct___tls *)bpf_get_current_task(), thread.fsbase) -
		sizeof(u64));

	return go_stack_holds(g, registers->sp, stack) ? g : 0;
}

static __always_inline u16 return_tag_here(const struct pt_regs *registers)
{
	return user_word(registers->sp);
}

/* For a frame that lies @distance above the stack pointer. */
static __always_inline bool return_tag_stands(const struct user_hit *hit, s32 distance, u16 tag)
{
	return (u16)user_word(hit->sp + distance) == tag;
}
#else
#define SAVED_REGISTERS 31

static __always_inline u64 goroutine_address(const struct pt_regs *registers,
					     struct go_stack *stack)
{
	return go_stack_holds(registers->regs[28], registers->sp, stack) ? registers->regs[28] : 0;
}

static __always_inline u16 return_tag_here(const struct pt_regs *registers)
{
	return REGS_LINK(registers);
}

/* Each function saves its return address where it likes. */
static __always_inline bool return_tag_stands(const struct user_hit *hit, s32 distance, u16 tag)
{
	return true;
}
#endif

static __always_inline u64 register_value(const struct pt_regs *registers, u8 number)
{
	return number < SAVED_REGISTERS
		       ? kernel_word((void *)(address_of(registers) + number * sizeof(u64)))
		       : 0;
}

static __always_inline bool jump_leaves(const struct pt_regs *registers,
					const struct jump_target *target)
{
	u64 address = register_value(registers, target->base) +
		      register_value(registers, target->index) * target->scale +
		      target->displacement;
	/* In 32 bits, which is all that some programs have. */
	s32 distance = (target->in_memory ? user_word(address) : address) - REGS_IP(registers);

	return distance < target->from || distance >= target->to;
}

static __always_inline bool user_site_find(struct call_site *site, struct call_stack *stack,
					   u64 goroutine)
{
	*site = (struct call_site){ ring_here(), task_find(bpf_get_current_task()), stack,
				    CONTEXT_TASK, goroutine };
	return site->ring && site->task;
}

static __always_inline void goroutine_exit_record(const struct call_site *site,
						  const struct call_frame *frame,
						  enum call_ending ending, s64 result)
{
	u64 serial = serial_next(site->stack);
	u32 key = task_key(site->task); /* this thread may be outside the scope */
	struct record record;
	struct event_goroutine_exit *event =
		RECORD_OPEN_IN(site->ring, &record, calls, goroutine_exit, key, 0);

	if (!event)
		return;
	event->goroutine = site->goroutine;
	event->level = CALL_LEVEL(frame->depth - 1, CONTEXT_TASK);
	event->function = frame->function;
	event->serial = serial;
	event->ending = ending;
	event->ret = ending == ENDING_RETURN ? result : 0;
	record_close(&record);
}

/* Ends the innermost call. */
GLOBAL_FUNCTION int user_frame_end(struct call_stack *stack, const struct user_hit *hit, int ending)
{
	struct call_site site;

	if (!stack || !hit || !user_site_find(&site, stack, hit->goroutine))
		return 0;
	u64 at = stack->count - 1;

	OPAQUE(at);
	at %= CALL_STACK_DEPTH;
	const struct call_frame *frame = &stack->frames[at];

	if (!hit->goroutine && ending == ENDING_RETURN) {
		frame_pop(&site, at, frame->function, hit->result);
		return 0;
	}
	stack->count = at;
	if (frame->silent)
		return 0;
	if (hit->goroutine)
		goroutine_exit_record(&site, frame, ending, hit->result);
	else if (!FRAME_IS_USER(frame))
		ring_count_loss(site.ring, SOURCE_calls, LOSS_UNMATCHED);
	else
		call_record(&site, at ? EVENT_call_left : EVENT_root_left, true, frame->function,
			    frame->depth - 1, ending);
	return 0;
}

enum frame_place {
	FRAME_NONE,
	FRAME_GONE,
	FRAME_HERE, /* the stack is as it was at the function's entry */
	FRAME_ABOVE,
};

/* Where the innermost call is. The frame at the bottom of a trial is only pretended. */
GLOBAL_FUNCTION int user_frame_place(const struct call_stack *stack, const struct user_hit *hit)
{
	if (!stack || !hit || stack->count <= !!stack->type_offset)
		return FRAME_NONE;
	u64 at = stack->count - 1;

	OPAQUE(at);
	u32 user_sp = stack->frames[at % CALL_STACK_DEPTH].sp;
	u16 tag = stack->returns[at % CALL_STACK_DEPTH];
	s32 distance = user_sp - hit->user_sp;

	if (!(user_sp & 1) || distance < 0)
		return FRAME_GONE;
	if (!distance)
		return tag == hit->return_tag ? FRAME_HERE : FRAME_GONE;
	return return_tag_stands(hit, distance, tag) ? FRAME_ABOVE : FRAME_GONE;
}

/* Ends the calls that are gone, and gives those that are here @ending, unless that is negative. */
GLOBAL_FUNCTION int user_frames_end(struct call_stack *stack, const struct user_hit *hit,
				    int ending)
{
	int place = FRAME_NONE;

#pragma clang loop unroll(disable)
	for (int i = 0; i <= CALL_STACK_DEPTH; i++) {
		place = user_frame_place(stack, hit);
		if (place != FRAME_GONE && (place != FRAME_HERE || ending < 0))
			break;
		user_frame_end(stack, hit, place == FRAME_GONE ? ENDING_UNSEEN : ending);
	}
	return place;
}

static __always_inline bool is_open_here(const struct call_stack *stack, const struct user_hit *hit,
					 u16 function)
{
	for (u64 i = 1; i <= TAIL_CALLS_SEARCHED && i <= stack->count; i++) {
		u64 at = stack->count - i;

		OPAQUE(at);
		const struct call_frame *frame = &stack->frames[at % CALL_STACK_DEPTH];

		if (frame->sp == hit->user_sp && frame->function == function)
			return true;
	}
	return false;
}

/* Returns whether it is a new call. */
GLOBAL_FUNCTION int user_call_enter(struct call_stack *stack, const struct user_hit *hit,
				    u64 cookie)
{
	struct call_site site;

	if (!stack || !hit || !user_site_find(&site, stack, hit->goroutine))
		return 0;
	if (user_frames_end(stack, hit, stack->goes_on ? -1 : ENDING_UNSEEN) == FRAME_HERE &&
	    is_open_here(stack, hit, COOKIE_ID(cookie)))
		return 0;
	u64 count = stack->count;

	site.ring->calls.hits++;
	if (site.ring->calls.paused)
		return root_skip(&site, cookie);
	if (count >= CALL_STACK_DEPTH) {
		if (!stack->muted)
			ring_count_loss(site.ring, SOURCE_calls, LOSS_SKIPPED);
		return 0;
	}
	const struct call_entry entry = { cookie, hit->user_sp, hit->return_tag };

	if (!count)
		return tree_open(&site, entry);
	if (hit->goroutine)
		task_key(site.task);
	if (cookie & COOKIE_TRIAL && !stack->type_offset)
		return false;
	frame_push(&site, frame_top(stack, count), count, entry, stack->muted, PATH_UNCHECKED);
	return true;
}

/* At a function's entry, frame pointers lead to the caller's caller. */
static __always_inline u32 entry_stack_take(struct pt_regs *registers, struct wire_stack *stack,
					    const struct task_state *state)
{
	u64 *out = stack->addresses;
#ifdef __TARGET_ARCH_x86
	u64 caller = user_word(registers->sp);
#else
	u64 caller = REGS_LINK(registers);
#endif
	u32 count = stack_frame_count(bpf_get_stack(
		registers, out + 1, STACK_PART_BYTES - sizeof(u64), BPF_F_USER_STACK));

	out[0] = REGS_IP(registers);
	out[1] = caller;
	/* Newer kernels see to that themselves. */
	if (count > 1 && out[2] == caller)
		count = stack_frame_count(
			bpf_get_stack(registers, out, STACK_PART_BYTES, BPF_F_USER_STACK));
	else
		count = ((count ?: 1) + 1) & WIRE_STACK_DEPTH;
	*stack = (struct wire_stack){ state->pid, state->tid, 0, count, 0 };
	return sizeof(*stack) + count * sizeof(u64);
}

static __noinline void user_stack_record(struct pt_regs *registers, struct call_stack *calls,
					 u64 goroutine, u64 cookie)
{
	struct call_site site;
	struct record record;
	struct event_root_stack *event = user_site_find(&site, calls, goroutine)
						 ? root_stack_open(&record, &site, cookie)
						 : NULL;

	if (!event)
		return;
	struct wire_stack *stack = record_end(&record);
	u32 size_bytes = entry_stack_take(registers, stack, site.task);

	if (stack_can_be_copied(stack, bpf_get_current_task_btf()) && copy_is_affordable(&record))
		size_bytes += stack_add_paid_copy(&record, stack, size_bytes, true);
	event->stack = record_added(&record, WIRE_STACK, size_bytes);
	root_stack_close(&record, &site, event, cookie);
}

static __noinline void user_arguments_record(struct pt_regs *registers, struct call_stack *calls,
					     u64 goroutine, u64 cookie)
{
	struct call_site site;

	if (user_site_find(&site, calls, goroutine))
		arguments_record(registers, &site, cookie, false);
}

static __always_inline void user_entry_describe(struct pt_regs *registers, struct call_stack *calls,
						u64 goroutine, u64 cookie)
{
	if (calls_settings.takes_arguments)
		user_arguments_record(registers, calls, goroutine, cookie);
	if (calls_settings.takes_stacks)
		user_stack_record(registers, calls, goroutine, cookie);
}

/* NULL if it has no open call, and this is no entry that could open one. */
static __always_inline struct goroutine *goroutine_find(struct ring *ring,
							const struct task_state *state,
							const struct goroutine_name *name,
							bool enters)
{
	struct goroutine *goroutine = bpf_map_lookup_elem(&calls_goroutines, name);

	if (goroutine || !enters || !state->visible)
		return goroutine;
	bpf_map_update_elem(&calls_goroutines, name, &blank_goroutine, BPF_NOEXIST);
	goroutine = bpf_map_lookup_elem(&calls_goroutines, name);
	if (goroutine)
		goroutine->key = ring_new_key(ring);
	else
		ring_count_loss(ring, SOURCE_calls, LOSS_SKIPPED);
	return goroutine;
}

/* Returns whether a call began there, and has not ended. */
GLOBAL_FUNCTION int user_site_pass(struct call_stack *stack, const struct user_hit *hit, u64 cookie,
				   u32 roles)
{
	struct ring *ring = ring_here();

	if (!stack || !ring)
		return 0;
	if (!call_stack_is_current(stack, &ring->calls))
		stack->count = 0;
	bool entered = roles & SITE_ENTRY && user_call_enter(stack, hit, cookie);
	int ending = roles & SITE_RETURN ? ENDING_RETURN : roles & SITE_JUMP_OUT ? ENDING_JUMP : -1;

	stack->goes_on = roles & (SITE_GOES_ON | SITE_RETURN | SITE_JUMP_OUT) &&
			 user_frames_end(stack, hit, ending) == FRAME_HERE;
	return entered && ending < 0;
}

SEC("?uprobe")
int krec_calls_user(struct pt_regs *registers)
{
	stay_on_own_stack(registers);
	const struct user_site *site =
		bpf_map_lookup_elem(&calls_user_sites, &(u32){ bpf_get_attach_cookie(registers) });
	struct task_state *state = task_find(bpf_get_current_task());
	struct ring *ring = ring_here();
	struct go_stack go_stack;

	if (!site || !state || !ring)
		return 0;
	struct user_hit hit = { registers->sp, REGS_RESULT(registers), 0, registers->sp | 1,
				return_tag_here(registers) };
	u32 roles = site->roles;

	if (roles & SITE_JUMP_MAYBE_OUT && jump_leaves(registers, &site->target))
		roles |= SITE_JUMP_OUT;
	u64 g = calls_settings.has_goroutines && roles & SITE_IN_GO
			? goroutine_address(registers, &go_stack)
			: 0;

	if (!calls_settings.has_goroutines || !g) {
		if (user_site_pass(&state->calls, &hit, site->cookie, roles))
			user_entry_describe(registers, &state->calls, 0, site->cookie);
		return 0;
	}
	const struct goroutine_name name = { process_key((void *)bpf_get_current_task()), g };
	struct goroutine *goroutine = goroutine_find(ring, state, &name, roles & SITE_ENTRY);

	if (!goroutine)
		return 0;
	hit.goroutine = goroutine->key;
	hit.user_sp = (hit.sp - go_stack.high) | 1;
	if (user_site_pass(&goroutine->calls, &hit, site->cookie, roles))
		user_entry_describe(registers, &goroutine->calls, hit.goroutine, site->cookie);
	if (!goroutine->calls.count)
		bpf_map_delete_elem(&calls_goroutines, &name);
	return 0;
}

/* It runs before the program above, at the entry of a root whose strings are wanted. */
SEC("?uprobe.s")
int krec_calls_touch(struct pt_regs *registers)
{
	stay_on_own_stack(registers);
	const struct fetch_plan *plan = arguments_plan(bpf_get_attach_cookie(registers), false);

	if (plan && task_in_scope(task_find(bpf_get_current_task())))
		fetches_touch(plan, registers);
	return 0;
}
