// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `calls`. Each task, and each interrupt context of a CPU, has a shadow stack of its
 * open probed calls. It gives events their depth, keeps out what does not run beneath a root, and
 * finds the right frame again after an exit that never came.
 */
#include "bpf/context.h"
#include "bpf/task.h"

const volatile struct calls_settings calls_settings;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct cookie_table));
	__uint(max_entries, 1);
} calls_cookies SEC(".maps");

_Static_assert(EVENT_call_exit == EVENT_call_enter + 1 && EVENT_root_exit == EVENT_root_enter + 1 &&
		       EVENT_trial_exit == EVENT_trial_enter + 1,
	       "each exit follows its entry");

struct call_site {
	struct ring *ring;
	struct task_state *task; /* may be NULL in an interrupt */
	struct call_stack *stack;
	enum context context;
};

static __noinline bool site_find(struct call_site *site)
{
	site->ring = ring_here();
	if (!site->ring || site->ring->calls.switching)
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
	site->ring = ring_here();
	if (UNLIKELY(!site->ring || site->ring->calls.switching ||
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

static __always_inline void call_record(const struct call_site *site, u32 type, bool is_exit,
					u16 function, u32 depth, s64 result)
{
	struct record record;
	struct event_call_exit *event = record_reserve(
		&record, site->ring, SOURCE_calls, type, site->task ? site->task->key : 0,
		is_exit ? sizeof(struct event_call_exit) : sizeof(struct event_call_enter), 0);

	if (UNLIKELY(!event))
		return;
	event->function = function;
	event->level = CALL_LEVEL(depth, site->context);
	if (is_exit)
		event->ret = result;
	record_close(&record);
}

static __always_inline u32 entry_type(const struct call_site *site, u32 depth)
{
	return !depth && site->context == CONTEXT_TASK
		       ? EVENT_root_enter
		       : EVENT_call_enter + site->stack->type_offset;
}

/* Whether a kernel root is over without our having seen it, because its return probe was missed. */
static __always_inline bool root_is_gone(const struct call_stack *stack, u64 sp)
{
	u64 return_address = 0;

	if (!calls_settings.return_trampoline)
		return sp > stack->root_sp;
	/* The stack's offset is random for each syscall, so its pointer alone says nothing. */
	bpf_probe_read_kernel(&return_address, sizeof(return_address), (void *)stack->root_sp);
	return return_address != calls_settings.return_trampoline;
}

static __always_inline bool root_is_wanted(const struct call_site *site)
{
	if (!site->task)
		return !settings.scoped && !FILTER_ON;
	if (site->context == CONTEXT_TASK && site->task->membership & MEMBER_RECORDER)
		return false;
	return task_keeps(site->task, KIND_call);
}

static __always_inline bool root_is_left_out(struct ring *ring, u16 function)
{
	if (calls_settings.one_in > 1 &&
	    ring->calls.roots_seen[function % EVERY_COUNTERS]++ % calls_settings.one_in)
		return true;
	if (LIKELY(ring->head < ring->busy_from))
		return false;
	ring_count_loss(ring, SOURCE_calls, LOSS_SHED);
	return true;
}

static __always_inline bool tree_open(const struct call_site *site, u64 cookie, u64 sp)
{
	struct call_stack *stack = site->stack;
	u32 generation = site->ring->calls.generation;

	stack->count = 0;
	if (!(cookie & COOKIE_ROOT) || !generation || !root_is_wanted(site))
		return false;
	stack->generation = generation;
	stack->root_sp = cookie & COOKIE_USER ? 0 : sp;
	stack->muted = root_is_left_out(site->ring, COOKIE_ID(cookie));
	stack->frames[0] = (struct call_frame){ COOKIE_ID(cookie), 1, 0, stack->muted,
						cookie & COOKIE_USER ? sp : 0 };
	stack->count = 1;
	if (stack->muted)
		return true;
	/* Otherwise it was announced as it got the CPU, which spares the verifier much work here.
	 */
	if (FILTER_ON && site->task)
		task_key(site->task);
	call_record(site, entry_type(site, 0), false, COOKIE_ID(cookie), 0, 0);
	return true;
}

static __always_inline bool tree_is_open(const struct call_site *site, u64 cookie, u64 sp)
{
	const struct call_stack *stack = site->stack;

	return stack->count && stack->generation == site->ring->calls.generation &&
	       !(cookie & COOKIE_ROOT && stack->root_sp && root_is_gone(stack, sp));
}

/* The stack has @count frames, from 1 to one less than it can hold. */
static __always_inline void frame_push(const struct call_site *site, u64 count, u64 cookie, u64 sp,
				       bool muted)
{
	u64 caller = count - 1;

	OPAQUE(caller);
	struct call_frame *frame = &site->stack->frames[caller % CALL_STACK_DEPTH + 1];
	u16 function = COOKIE_ID(cookie);

	OPAQUE(frame);
	u32 depth = frame[-1].depth,
	    beneath_root =
		    cookie & COOKIE_ROOT ? 0 : (frame[-1].beneath_root + 1) & BENEATH_ROOT_MASK;

	site->ring->calls.fired[function % FIRED_IDS] = 1;
	site->stack->count = count + 1;
	/* NAME.part.0 is the rest of NAME, unless a caller has NAME's first part inlined. */
	if (UNLIKELY(muted || beneath_root > calls_settings.max_depth ||
		     COOKIE_WHOLE(cookie) == frame[-1].function)) {
		*frame = (struct call_frame){ function, depth, beneath_root, true,
					      cookie & COOKIE_USER ? sp : 0 };
		return;
	}
	*frame = (struct call_frame){ function, depth + 1, beneath_root, false,
				      cookie & COOKIE_USER ? sp : 0 };
	call_record(site, EVENT_call_enter + site->stack->type_offset, false, function, depth, 0);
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

static __noinline bool any_call_enter(u64 cookie, u64 sp)
{
	struct call_site site;

	if (!site_find(&site))
		return false;
	struct call_stack *stack = site.stack;
	u64 count = stack->count;

	site.ring->calls.hits++;
	if (!tree_is_open(&site, cookie, sp))
		return tree_open(&site, cookie, sp);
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

static __always_inline void frame_pop(const struct call_site *site, u64 at, u16 function,
				      s64 result)
{
	const struct call_frame *frame = &site->stack->frames[at];
	u32 depth = frame->depth - 1;

	site->stack->count = at;
	if (LIKELY(!frame->silent))
		call_record(site, entry_type(site, depth) + 1, true, function, depth, result);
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

	if (!site_find(&site))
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

#ifdef __TARGET_ARCH_x86
#define RETURN_ADDRESS_BYTES 8
#else
#define RETURN_ADDRESS_BYTES 0
#endif

struct xol_area {
	unsigned long vaddr;
} CORE;

struct mm_struct___uprobes {
	struct uprobes_state {
		struct xol_area *xol_area;
	} uprobes_state;
} CORE;

/* Whether a probed function jumped here, so that the two share a return address. */
static __always_inline bool is_tail_call(const struct pt_regs *registers)
{
	struct mm_struct___uprobes *mm =
		(void *)BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), mm);
	u64 return_address = 0;

#ifdef __TARGET_ARCH_x86
	bpf_probe_read_user(&return_address, sizeof(return_address), (void *)registers->sp);
#else
	return_address = registers->regs[30];
#endif
	return bpf_core_field_exists(mm->uprobes_state.xol_area) &&
	       return_address == BPF_CORE_READ(mm, uprobes_state.xol_area, vaddr);
}

/*
 * longjmp() and exceptions leave user functions without a return, so their frames go by the stack
 * pointer. Forgets those that lie below @sp, and returns how many are left.
 */
static __noinline u64 user_frames_unwind(struct call_stack *stack, u32 sp)
{
	u64 kept = 0;

#pragma clang loop unroll(disable)
	while (kept < CALL_STACK_DEPTH && kept < stack->count && stack->frames[kept].user_sp &&
	       (s32)(stack->frames[kept].user_sp - sp) >= 0)
		kept++;
	stack->count = kept;
	/* Through memory, so that the verifier forgets its value and checks what follows only once.
	 */
	return *(volatile u32 *)&stack->count;
}

/* Whether the event is one that the shadow stack can take. */
static __always_inline bool user_event_fits(const struct pt_regs *registers, bool is_exit)
{
	struct task_state *state = task_find(bpf_get_current_task());
	u32 sp = registers->sp;

	if (!state || !state->calls.count || state->calls.type_offset)
		return true;
	if (is_exit) {
		u64 count = user_frames_unwind(&state->calls, sp - RETURN_ADDRESS_BYTES);

		return count &&
		       (s32)(state->calls.frames[(count - 1) % CALL_STACK_DEPTH].user_sp - sp) <= 0;
	}
	if (user_frames_unwind(&state->calls, sp + !is_tail_call(registers)) < CALL_STACK_DEPTH)
		return true;
	count_skipped(SOURCE_calls);
	return false;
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

/* For kprobes, uprobes and multi-links. In a session, 1 declines the exit. */
SEC("raw_tp")
int krec_calls_kprobe(struct pt_regs *registers)
{
	u64 mode = PLACEHOLDER_OR_RETURN();
	u64 cookie = mode & MODE_BY_ADDRESS ? cookie_by_address(bpf_get_func_ip(registers))
					    : bpf_get_attach_cookie(registers);

	if (!cookie || (mode & MODE_USER && !user_event_fits(registers, mode & MODE_EXIT)))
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
