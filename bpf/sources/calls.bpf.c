// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `calls`: probes on the kernel's functions. */
#include "bpf/lib/call_arguments.h"
#include "bpf/lib/call_paths.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct calls_shared));
	__uint(max_entries, 1);
} calls_shared SEC(".maps");

static __always_inline struct calls_shared *shared_find(void)
{
	return bpf_map_lookup_elem(&calls_shared, &(u32){ 0 });
}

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
static __always_inline bool site_find_usual(struct call_site *site, struct ring *ring)
{
	u64 address = bpf_get_current_task();

	*site = (struct call_site){ ring, task_slot(address), NULL, CONTEXT_TASK, 0 };
	if (UNLIKELY(!site->task || site->task->task != address || ring->calls.paused))
		return false;
	site->stack = &site->task->calls;
	OPAQUE(site->stack);
	return true;
}

/* Whether an interrupt, with the preempt count @count, has no tree that could want this call. */
static __always_inline bool interrupt_ignores(const struct ring *ring, u32 count, u64 cookie)
{
	return !(cookie & COOKIE_ROOT) && !(count & PREEMPT_IN_NMI) &&
	       !(count & PREEMPT_IN_IRQ ? ring->calls.stacks[CONTEXT_IRQ].count
					: ring->calls.stacks[CONTEXT_SOFTIRQ].count);
}

/* The wide and the narrow probes of a function are both attached for a moment. */
static __always_inline bool serves(u64 mode, bool tree_is_wide)
{
	return !(mode & (tree_is_wide ? MODE_NARROW : MODE_WIDE));
}

/* The wide probes are gone, so the calls that they saw enter will not be seen to exit. */
static __always_inline void wide_frames_drop(const struct call_site *site)
{
	struct call_stack *stack = site->stack;
	u64 count = stack->count < CALL_STACK_DEPTH ? stack->count : CALL_STACK_DEPTH;

	if (GENERATION_STAGE(stack->generation) == STAGE_WIDE) {
		stack->generation += STAGE_OUTLIVED - STAGE_WIDE;
		stack->wide_count = count;
	}
	if (count > stack->wide_count)
		return;
	const struct call_frame *top = frame_top(stack, count);
	u64 kept = count - top->beneath_root;
	const struct call_frame *root = frame_top(stack, kept);

	if (top->depth != root->depth)
		call_record(site, EVENT_call_left, true, root[1].function, root->depth,
			    ENDING_UNPROBED);
	stack->count = stack->wide_count = kept;
	if (kept == 1)
		stack->generation = site->ring->calls.generation;
}

/* Brings an open tree up to its CPU's stage. Returns whether it uses the wide probes. */
static __noinline bool stage_follow(const struct call_site *site)
{
	struct call_stack *stack = site->stack;
	u32 stage = GENERATION_STAGE(stack->generation), now = site->ring->calls.generation;

	if (!calls_settings.may_start_wide)
		return false;
	if (stage == STAGE_HANDOVER && GENERATION_STAGE(now) == STAGE_NARROW)
		stack->generation = now;
	else if (stage != STAGE_NARROW && GENERATION_STAGE(now) == STAGE_NARROW)
		wide_frames_drop(site);
	return GENERATION_STAGE(stack->generation) == STAGE_WIDE;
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

	if (!stack->count || !call_stack_is_current(stack, &site->ring->calls))
		return false;
	/* A new call in the very place of the last one may already have its own return probe there.
	 */
	return !(cookie & COOKIE_ROOT && stack->root_sp &&
		 ((sp >= stack->root_sp && COOKIE_ID(cookie) == stack->frames[0].function) ||
		  root_is_gone(stack, sp)));
}

static __noinline void inner_call_push(void *ctx, const struct call_site *site,
				       const struct call_entry *entry, u64 began_ns)
{
	struct call_stack *stack = site->stack;
	u64 count = stack->count, path = PATH_UNCHECKED;
	struct call_frame *caller = frame_top(stack, count);
	struct calls_shared *shared = shared_find();

	/* The recorder's other calls in a trial must not pass for seen. */
	if (stack->muted || is_silent(caller, entry->cookie) ||
	    (stack->type_offset && !(entry->cookie & COOKIE_TRIAL)))
		return frame_push(site, caller, count, *entry, true, 0);
	if (shared)
		shared->fired[COOKIE_ID(entry->cookie)] = 1;
	if (!FRAME_IS_USER(caller))
		path = path_find(ctx, site, entry, path_key(caller, *entry), began_ns);
	bpf_probe_read_kernel(&path, sizeof(path), &path);
	frame_push(site, caller, count, *entry, false, path);
}

static __noinline bool any_call_enter(void *ctx, u64 cookie, u64 sp, u32 return_address, u64 mode)
{
	struct call_entry entry = { cookie, sp, return_address };
	u64 began_ns = bpf_ktime_get_ns();
	struct call_site site;

	if (!site_find(&site))
		return false;
	struct call_stack *stack = site.stack;

	site.ring->calls.hits++;
	if (site.ring->calls.paused)
		return root_skip(&site, cookie);
	if (!tree_is_open(&site, cookie, sp)) {
		if (call_stack_is_recorded(stack, &site.ring->calls))
			ring_count_losses(site.ring, SOURCE_calls, LOSS_UNMATCHED,
					  frames_recorded(stack, 0, stack->count));
		site.ring->calls.interrupt_trees +=
			site.context != CONTEXT_TASK && cookie & COOKIE_ROOT;
		return tree_open(&site, entry);
	}
	if (!serves(mode, stage_follow(&site)) || is_stray_trial(stack, cookie))
		return false;
	u64 count = stack->count;

	if (!(cookie & COOKIE_ROOT) && (stack->muted || FRAME_IS_USER(frame_top(stack, count))))
		return false;
	if (count < CALL_STACK_DEPTH) {
		inner_call_push(ctx, &site, &entry, began_ns);
		return true;
	}
	stack->count = count + 1;
	if (!stack->muted)
		call_record(&site, entry_type(&site, 1), true, COOKIE_ID(cookie),
			    deep_depth(stack, count), PATH_UNCHECKED);
	return true;
}

static u64 *(*const word_cast)(u64 address, u64 type) = (void *)PLACEHOLDER_CAST;

static __always_inline u32 return_address_read(u64 place)
{
	u64 type = PLACEHOLDER(WORD_TYPE);

	return type ? *word_cast(place, type) : kernel_word((void *)place);
}

/* For fentry, @sp is that of the arguments in the trampoline's frame. */
static __always_inline u32 return_address_of(void *ctx, u64 sp, bool by_fentry)
{
#ifdef __TARGET_ARCH_x86
	return return_address_read(by_fentry ? sp + bpf_get_func_arg_cnt(ctx) * sizeof(u64) +
						       PLACEHOLDER(RETURN_OFFSET)
					     : sp);
#else
	return by_fentry ? 0 : REGS_LINK((struct pt_regs *)ctx);
#endif
}

static __always_inline bool frame_enter(void *ctx, u64 cookie, u64 sp, u64 mode, bool by_fentry)
{
	struct ring *ring = ring_here();
	struct call_site site;

	if (UNLIKELY(!ring))
		return false;
	u32 preempts = preempt_count(ring);
	bool in_task = !(preempts & context_settings.not_task_mask);

	if (UNLIKELY(!in_task) && interrupt_ignores(ring, preempts, cookie)) {
		u32 idle_ns = ring->calls.costs[COOKIE_BACKEND(cookie)].idle_ns;

		ring->calls.hits++;
		if (preempts & PREEMPT_IN_IRQ)
			ring->calls.interrupts_owe_ns[1] += idle_ns;
		else
			ring->calls.interrupts_owe_ns[0] += idle_ns;
		return false;
	}
	bool is_usual = LIKELY(in_task) && LIKELY(site_find_usual(&site, ring));
	u64 count = is_usual ? site.stack->count : CALL_STACK_DEPTH;

	if (!count && !(cookie & COOKIE_ROOT)) {
		ring->calls.hits++;
		return false;
	}
	struct call_entry entry = { cookie, sp, return_address_of(ctx, sp, by_fentry) };

	if (LIKELY(is_usual)) {
		struct call_stack *stack = site.stack;

		if (!count) {
			ring->calls.hits++;
			return tree_open(&site, entry);
		}
		struct call_frame *caller = frame_top(stack, count);
		u64 key = path_key(caller, entry), path = path_home(key);

		/* Two paths often share a home, and the way round is far dearer than a trial's. */
		if (UNLIKELY(calls_paths[path] != key))
			path = path_displaced(path, key);
		/* A part of its caller never gets a key, nor does a call from a user function. */
		if (LIKELY(calls_paths[path] == key && count < CALL_STACK_DEPTH && !stack->muted &&
			   stack->generation == ring->calls.generation &&
			   serves(mode, GENERATION_STAGE(stack->generation) == STAGE_WIDE) &&
			   !(cookie & COOKIE_ROOT && stack->root_sp) &&
			   levels_beneath_root(caller, cookie) <= calls_settings.max_depth)) {
			ring->calls.hits++;
			/* The verifier of Linux 6.1 forgets the bound if the count was spilled. */
			OPAQUE(count);
			frame_push(&site, caller, count % CALL_STACK_DEPTH, entry, false, path);
			return true;
		}
	}
	return any_call_enter(ctx, cookie, sp, entry.return_address, mode);
}

static __noinline void kernel_stack_record(void *ctx, u64 cookie)
{
	struct call_site site;
	struct record record;
	struct event_root_stack *event =
		site_find(&site) ? root_stack_open(&record, &site, cookie) : NULL;

	if (!event)
		return;
	event->stack = site.context == CONTEXT_TASK && site.task
			       ? record_add_waker_stack(&record, ctx, site.task, true, false)
			       : record_add_kernel_stack(&record, ctx, WIRE_STACK_IN_INTERRUPT);
	root_stack_close(&record, &site, event, cookie);
}

static __noinline void kernel_arguments_record(void *ctx, u64 cookie)
{
	struct call_site site;

	if (site_find(&site))
		arguments_record(ctx, &site, cookie, true);
}

/* Returns whether the exit is wanted. */
static __always_inline bool call_enter(void *ctx, u64 cookie, u64 sp, u64 mode, bool by_fentry)
{
	if (!frame_enter(ctx, cookie, sp, mode, by_fentry))
		return false;
	if (calls_settings.takes_arguments && cookie & COOKIE_ROOT)
		kernel_arguments_record(ctx, cookie);
	if (calls_settings.takes_stacks && cookie & COOKIE_ROOT)
		kernel_stack_record(ctx, cookie);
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

/* A silent frame has just ended. Its cost falls in the recorded call around it. */
static __always_inline void silent_cost_report(const struct call_site *site, u64 cookie)
{
	const struct probe_costs *costs = &site->ring->calls.costs[COOKIE_BACKEND(cookie)];
	struct call_stack *stack = site->stack;

	if (!call_stack_is_recorded(stack, &site->ring->calls))
		return;
	stack->owed_ns += costs->silent_ns;
	if (frame_top(stack, stack->count)->silent)
		return;
	probe_cost_record(site->ring, site->task, site->context, stack->owed_ns + costs->event_ns);
	stack->owed_ns = 0;
}

static __noinline int any_call_exit(u64 cookie, s64 result, u64 mode)
{
	struct call_site site;

	if (!site_find(&site) || site.ring->calls.paused)
		return 0;
	struct call_stack *stack = site.stack;
	u16 function = COOKIE_ID(cookie);

	if (!stack->count || (stack->muted && !(cookie & COOKIE_ROOT)) ||
	    !call_stack_is_current(stack, &site.ring->calls) || !serves(mode, stage_follow(&site)))
		return 0;
	u64 count = stack->count;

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
	if (!frame_pop(&site, at, function, result))
		silent_cost_report(&site, cookie);
	return 0;
}

static __always_inline void call_exit(u64 cookie, s64 result, u64 mode)
{
	struct ring *ring = ring_here();
	struct call_site site;

	if (UNLIKELY(!ring))
		return;
	u32 preempts = preempt_count(ring);

	if (UNLIKELY(preempts & context_settings.not_task_mask)) {
		if (interrupt_ignores(ring, preempts, cookie))
			return;
	} else if (LIKELY(site_find_usual(&site, ring))) {
		const struct call_stack *stack = site.stack;
		u64 at = stack->count;

		if (!at--)
			return;
		OPAQUE(at);
		if (LIKELY(at < CALL_STACK_DEPTH && stack->generation == ring->calls.generation &&
			   serves(mode, GENERATION_STAGE(stack->generation) == STAGE_WIDE) &&
			   stack->frames[at].function == COOKIE_ID(cookie) &&
			   !stack->frames[at].silent)) {
			frame_pop(&site, at, COOKIE_ID(cookie), result);
			return;
		}
	}
	any_call_exit(cookie, result, mode);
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
int krec_calls_fentry(void *ctx)
{
	u64 cookie = PLACEHOLDER_OR_RETURN();

	call_enter(ctx, cookie, address_of(ctx), 0, true);
	return 0;
}

SEC("raw_tp")
int krec_calls_fexit(void *ctx)
{
	u64 cookie = PLACEHOLDER_OR_RETURN(), result = 0;

	if (PLACEHOLDER(RESULT_MASK))
		bpf_get_func_ret(ctx, (__u64 *)&result);
	call_exit(cookie,
		  result_typed((struct result_type){ PLACEHOLDER(RESULT_MASK),
						     PLACEHOLDER(RESULT_SIGN) },
			       result),
		  0);
	return 0;
}

static __always_inline u64 cookie_by_address(u64 address)
{
	const struct calls_shared *table = shared_find();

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
		call_exit(cookie,
			  result_typed((struct result_type){ COOKIE_RESULT_MASK(cookie),
							     COOKIE_RESULT_SIGN(cookie) },
				       REGS_RESULT(registers)),
			  mode);
		return 0;
	}
	return !call_enter(registers, cookie, registers->sp, mode, false) && mode & MODE_SESSION;
}

/*
 * The recorder runs this to put its own thread inside a pretended root, or to take it out again.
 * The probed calls that it makes meanwhile take the same path as any other, as trial events. The
 * argument is an enum trial_state.
 */
SEC("raw_tp")
int krec_calls_trial(u64 *ctx)
{
	struct task_state *state = task_current();
	struct ring *ring = ring_here();

	if (!state || !ring)
		return 1;
	state->calls.generation = ring->calls.generation;
	state->calls.count = ctx[0] != TRIAL_OFF;
	state->calls.muted = false;
	state->calls.root_sp = 0;
	state->calls.type_offset = ctx[0] ? EVENT_trial_enter - EVENT_call_enter : 0;
	/* Unless they are to be silent, the next level wraps to 0, so that --depth hides no trial.
	 */
	state->calls.frames[0] = (struct call_frame){
		.function = FUNCTION_MAX_ID,
		.depth = 1,
		.beneath_root = BENEATH_ROOT_MASK - (ctx[0] == TRIAL_SILENT),
	};
	return 0;
}
