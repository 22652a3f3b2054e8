// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `calls`: probes on the kernel's functions. */
#include "bpf/lib/call_stack.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct cookie_table));
	__uint(max_entries, 1);
} calls_cookies SEC(".maps");

static __noinline bool site_find(struct call_site *site)
{
	site->goroutine = 0;
	site->ring = ring_here();
	if (!site->ring || site->ring->calls.paused == PAUSED_BY_SWITCH)
		return false;
	site->context = context_here(site->ring);
	site->task = task_find(bpf_get_current_task());
	if (site->context != CONTEXT_TASK) {
		/* Through memory, so that the verifier checks what follows once for all three. */
		bpf_probe_read_kernel(&site->context, sizeof(site->context), &site->context);
		site->stack = &site->ring->calls.stacks[site->context % CONTEXT_COUNT];
	} else if (site->task) {
		site->stack = &site->task->calls;
	} else {
		return false;
	}
	return true;
}

/* The same for a thread that has a slot of its own, in far fewer instructions. */
static __always_inline bool site_find_usual(struct call_site *site)
{
	site->goroutine = 0;
	site->ring = ring_here();
	if (UNLIKELY(!site->ring || site->ring->calls.paused ||
		     preempt_count(site->ring) & context_settings.not_task_mask))
		return false;
	u64 address = bpf_get_current_task();

	site->context = CONTEXT_TASK;
	site->task = task_slot(address);
	if (UNLIKELY(!site->task || site->task->task != address))
		return false;
	site->stack = &site->task->calls;
	OPAQUE(site->stack);
	return true;
}

/* This and result_typed() have no branches, so that a trial costs what any other call does. */
static __always_inline bool is_stray_trial(const struct call_stack *stack, u64 cookie)
{
	u64 is_trial = cookie / COOKIE_TRIAL & 1;

	OPAQUE(is_trial);
	return is_trial > stack->type_offset;
}

static __always_inline u32 deep_depth(const struct call_stack *stack, u64 index)
{
	return stack->frames[CALL_STACK_DEPTH - 1].depth + index - CALL_STACK_DEPTH;
}

static __always_inline bool tree_is_open(const struct call_site *site, u64 cookie, u64 sp)
{
	const struct call_stack *stack = site->stack;

	if (!stack->count || stack->generation != site->ring->calls.generation)
		return false;
	/* A new call in the very place of the last one may already have its own return probe there.
	 */
	return !(cookie & COOKIE_ROOT && stack->root_sp &&
		 ((sp >= stack->root_sp && COOKIE_ID(cookie) == stack->frames[0].function) ||
		  root_is_gone(stack, sp)));
}

static __noinline bool any_call_enter(u64 cookie, u64 sp)
{
	struct call_site site;

	if (!site_find(&site))
		return false;
	struct call_stack *stack = site.stack;
	u64 count = stack->count;

	site.ring->calls.hits++;
	if (site.ring->calls.paused)
		return root_skip(&site, cookie);
	if (!tree_is_open(&site, cookie, sp)) {
		if (call_stack_is_recorded(stack, &site.ring->calls))
			ring_count_losses(site.ring, SOURCE_calls, LOSS_UNMATCHED,
					  frames_recorded(stack, 0, count));
		site.ring->calls.interrupt_trees +=
			site.context != CONTEXT_TASK && cookie & COOKIE_ROOT;
		return tree_open(&site, cookie, sp);
	}
	if ((stack->muted && !(cookie & COOKIE_ROOT)) || is_stray_trial(stack, cookie))
		return false;
	if (count < CALL_STACK_DEPTH) {
		frame_push(&site, count, cookie, sp, stack->muted);
		return true;
	}
	stack->count = count + 1;
	if (!stack->muted)
		call_record(&site, entry_type(&site, 1), false, COOKIE_ID(cookie),
			    deep_depth(stack, count), 0);
	return true;
}

/* Returns whether the exit is wanted. @sp is 0 for a probe whose exits cannot be missed. */
static __always_inline bool call_enter(u64 cookie, u64 sp)
{
	struct call_site site;

	if (UNLIKELY(!site_find_usual(&site)))
		return any_call_enter(cookie, sp);
	const struct call_stack *stack = site.stack;
	u64 count = stack->count;

	if (!count) {
		site.ring->calls.hits++;
		return cookie & COOKIE_ROOT && tree_open(&site, cookie, sp);
	}
	if (UNLIKELY(count >= CALL_STACK_DEPTH || stack->muted ||
		     stack->generation != site.ring->calls.generation ||
		     (cookie & COOKIE_ROOT && stack->root_sp) || is_stray_trial(stack, cookie)))
		return any_call_enter(cookie, sp);
	site.ring->calls.hits++;
	frame_push(&site, count, cookie, sp, false);
	return true;
}

/* The bits of a result, and the one among them that is its sign, if any. */
struct result_type {
	u64 mask, sign;
};

static __always_inline s64 result_typed(struct result_type type, u64 raw)
{
	return (s64)(((raw & type.mask) ^ type.sign) - type.sign);
}

/* A bit for each frame of @function. It has no branches, which would multiply the verifier's work.
 */
static __always_inline u64 frames_of(const struct call_stack *stack, u16 function)
{
	u64 matches = 0;

#pragma clang loop unroll(disable)
	for (u64 i = 0; i < CALL_STACK_DEPTH; i++) {
		u64 difference = stack->frames[i].function ^ function;

		OPAQUE(difference);
		matches |= (difference - 1) >> 63 << i;
	}
	return matches;
}

static __always_inline u64 highest_bit(u64 bits)
{
	u64 at = 0;

#pragma unroll
	for (int step = 32; step; step /= 2) {
		u64 above = bits >> (at + step);

		OPAQUE(above);
		at += -above >> 63 << __builtin_ctz(step);
	}
	OPAQUE(at);
	return at % CALL_STACK_DEPTH;
}

static __noinline int any_call_exit(u64 cookie, s64 result)
{
	struct call_site site;

	if (!site_find(&site) || site.ring->calls.paused)
		return 0;
	struct call_stack *stack = site.stack;
	u16 function = COOKIE_ID(cookie);
	u64 count = stack->count;

	if (!count || (stack->muted && !(cookie & COOKIE_ROOT)) ||
	    stack->generation != site.ring->calls.generation)
		return 0;
	if (count > CALL_STACK_DEPTH) {
		stack->count = count - 1;
		if (!stack->muted)
			call_record(&site, entry_type(&site, 1) + 1, true, function,
				    deep_depth(stack, count - 1), result);
		return 0;
	}
	u64 at = (count - 1) % CALL_STACK_DEPTH;

	/* Either exits were missed, or this call's entry was. */
	if (stack->frames[at].function != function) {
		u64 matches = frames_of(stack, function) & ((1ULL << at) - 1);

		if (!matches)
			return 0;
		at = highest_bit(matches);
		ring_count_losses(site.ring, SOURCE_calls, LOSS_UNMATCHED,
				  frames_recorded(stack, at + 1, count));
	}
	frame_pop(&site, at, function, result);
	return 0;
}

static __always_inline void call_exit(u64 cookie, s64 result)
{
	struct call_site site;

	if (LIKELY(site_find_usual(&site))) {
		const struct call_stack *stack = site.stack;
		u64 at = stack->count;

		if (!at--)
			return;
		OPAQUE(at);
		if (LIKELY(at < CALL_STACK_DEPTH && !stack->muted &&
			   stack->generation == site.ring->calls.generation &&
			   stack->frames[at].function == COOKIE_ID(cookie))) {
			frame_pop(&site, at, COOKIE_ID(cookie), result);
			return;
		}
	}
	any_call_exit(cookie, result);
}

/* As libbpf loads a template, the verifier sees it return at once: no real value is as large. */
#define PLACEHOLDER_OR_RETURN() \
	({ \
		u64 value_ = PLACEHOLDER(VALUE); \
		if ((s64)value_ < 0) \
			return 0; \
		value_; \
	})

SEC("raw_tp")
int krec_calls_fentry(void)
{
	call_enter(PLACEHOLDER_OR_RETURN(), 0);
	return 0;
}

SEC("raw_tp")
int krec_calls_fexit(void *ctx)
{
	u64 cookie = PLACEHOLDER_OR_RETURN(), result = 0;

	if (PLACEHOLDER(RESULT_MASK))
		bpf_get_func_ret(ctx, (__u64 *)&result);
	call_exit(cookie, result_typed((struct result_type){ PLACEHOLDER(RESULT_MASK),
							     PLACEHOLDER(RESULT_SIGN) },
				       result));
	return 0;
}

static __always_inline u64 cookie_by_address(u64 address)
{
	u32 zero = 0;
	const struct cookie_table *table = bpf_map_lookup_elem(&calls_cookies, &zero);

	if (!table)
		return 0;
	const struct cookie_slot *slot = &table->slots[COOKIE_TABLE_HOME(address)];
	u64 cookie = 0;

	for (int tries = 0; tries < COOKIE_TABLE_TRIES; tries++, slot++) {
		if (slot->address == address) {
			cookie = slot->cookie;
			break;
		}
	}
	return cookie;
}

static bool (*const session_is_return)(void *ctx) = (void *)PLACEHOLDER_IS_RETURN;

/* For kprobes and multi-links. In a session, 1 declines the exit. */
SEC("raw_tp")
int krec_calls_kprobe(struct pt_regs *registers)
{
	u64 mode = PLACEHOLDER_OR_RETURN();
	u64 cookie = mode & MODE_BY_ADDRESS ? cookie_by_address(bpf_get_func_ip(registers))
					    : bpf_get_attach_cookie(registers);

	if (!cookie)
		return 0;
	if (mode & MODE_EXIT || (mode & MODE_SESSION && session_is_return(registers))) {
		call_exit(cookie, result_typed((struct result_type){ COOKIE_RESULT_MASK(cookie),
								     COOKIE_RESULT_SIGN(cookie) },
					       REGS_RESULT(registers)));
		return 0;
	}
	return !call_enter(cookie, registers->sp) && mode & MODE_SESSION;
}

/*
 * The recorder runs this to put its own thread inside a pretended root, or to take it out again.
 * The probed calls that it makes meanwhile take the same path as any other, as trial events.
 */
SEC("raw_tp")
int krec_calls_trial(u64 *ctx)
{
	struct task_state *state = task_current();
	struct ring *ring = ring_here();

	if (!state || !ring)
		return 1;
	state->calls.generation = ring->calls.generation;
	state->calls.count = ctx[0] != 0;
	state->calls.muted = false;
	state->calls.root_sp = 0;
	state->calls.type_offset = ctx[0] ? EVENT_trial_enter - EVENT_call_enter : 0;
	/* The next level wraps to 0, so that --depth hides no trial. */
	state->calls.frames[0] = (struct call_frame){ .function = FUNCTION_MAX_ID,
						      .depth = 1,
						      .beneath_root = BENEATH_ROOT_MASK };
	return 0;
}
