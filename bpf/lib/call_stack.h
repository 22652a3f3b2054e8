// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each task, each interrupt context of a CPU and each goroutine has a shadow stack of its open
 * probed calls. It gives events their depth, keeps out what does not run beneath a root, and finds
 * the right frame again after an exit that never came.
 */
#pragma once

#include "bpf/lib/context.h"
#include "bpf/lib/task.h"

const volatile struct calls_settings calls_settings;

_Static_assert(EVENT_call_exit == EVENT_call_enter + 1 && EVENT_root_exit == EVENT_root_enter + 1 &&
		       EVENT_trial_exit == EVENT_trial_enter + 1,
	       "each exit follows its entry");

struct call_site {
	struct ring *ring;
	struct task_state *task; /* may be NULL in an interrupt */
	struct call_stack *stack;
	enum context context;
	u64 goroutine; /* the key of its tree, or 0 */
};

/* It advances even if the event is then lost, which is how that shows. */
static __always_inline u64 serial_next(struct call_stack *stack)
{
	return stack->serial = SERIAL_OF(stack->serial + 1);
}

static __always_inline void goroutine_enter_record(const struct call_site *site, u16 function,
						   u32 depth)
{
	u64 serial = serial_next(site->stack);
	struct record record;
	struct event_goroutine_enter *event = RECORD_OPEN_IN(
		site->ring, &record, calls, goroutine_enter, site->task ? site->task->key : 0, 0);

	if (!event)
		return;
	event->goroutine = site->goroutine;
	event->level = CALL_LEVEL(depth, CONTEXT_TASK);
	event->function = function;
	event->serial = serial;
	event->process = process_key((void *)bpf_get_current_task());
	record_close(&record);
}

/* @last is the field that follows the serial, if the type has one. */
static __always_inline void call_record(const struct call_site *site, u32 type, bool has_last,
					u16 function, u32 depth, s64 last)
{
	u64 serial = serial_next(site->stack);
	struct record record;
	struct event_call_exit *event = record_reserve(
		&record, site->ring, SOURCE_calls, type, site->task ? site->task->key : 0,
		has_last ? sizeof(struct event_call_exit) : sizeof(struct event_root_enter), 0);

	if (UNLIKELY(!event))
		return;
	event->function = function;
	event->level = CALL_LEVEL(depth, site->context);
	event->serial = serial;
	if (has_last)
		event->ret = last;
	record_close(&record);
}

static __always_inline void entry_record(const struct call_site *site, u32 type, u16 function,
					 u32 depth, u64 path)
{
	if (site->goroutine)
		goroutine_enter_record(site, function, depth);
	else
		call_record(site, type, true, function, depth, (s64)path);
}

static __always_inline void probe_cost_record(struct ring *ring, const struct task_state *task,
					      enum context context, u64 cost_ns)
{
	struct record record;
	struct event_probe_cost *event =
		RECORD_OPEN_IN(ring, &record, calls, probe_cost, task ? task->key : 0, 0);

	if (!event)
		return;
	event->context = context;
	event->cost_ns = cost_ns;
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
	if (!calls_settings.return_trampolines[0] && !calls_settings.return_trampolines[1])
		return sp > stack->root_sp;
	/* The stack's offset is random for each syscall, so its pointer alone says nothing. */
	u64 return_address = kernel_word((void *)stack->root_sp);

	return !return_address || (return_address != calls_settings.return_trampolines[0] &&
				   return_address != calls_settings.return_trampolines[1]);
}

/* How many of the frames from @first up to @end have events: each adds one to the depth. */
static __noinline u64 frames_recorded(const struct call_stack *stack, u64 first, u64 end)
{
	u64 last = end - 1, before = first - 1;

	OPAQUE(last);
	OPAQUE(before);
	if (stack->muted)
		return 0;
	return stack->frames[last % CALL_STACK_DEPTH].depth -
	       (first ? stack->frames[before % CALL_STACK_DEPTH].depth : 0);
}

/*
 * For a thread that goes to sleep or ends. A root without a return probe will never be seen to
 * exit, and the thread's later waits are not its own.
 */
static __always_inline void missed_root_drop(struct call_stack *stack)
{
	if (!stack->count || !stack->root_sp || !root_is_gone(stack, 0))
		return;
	struct ring *ring = ring_here();

	if (ring && call_stack_is_recorded(stack, &ring->calls))
		ring_count_losses(ring, SOURCE_calls, LOSS_UNMATCHED,
				  frames_recorded(stack, 0, stack->count));
	stack->count = 0;
}

static __always_inline bool root_is_wanted(const struct call_site *site)
{
	if (!site->task)
		return !settings.scoped && !FILTER_ON;
	if (site->context == CONTEXT_TASK && site->task->membership & MEMBER_RECORDER)
		return false;
	return task_keeps(site->task, KIND_call);
}

/* For an entry while the CPU is PAUSED_BY_GUARD. Returns false, as its exit is not wanted. */
static __always_inline bool root_skip(const struct call_site *site, u64 cookie)
{
	if (cookie & COOKIE_ROOT && GENERATION_EPOCH(site->ring->calls.generation) &&
	    root_is_wanted(site))
		ring_count_loss(site->ring, SOURCE_calls, LOSS_SKIPPED);
	return false;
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

/* One entry of a function. */
struct call_entry {
	u64 cookie, sp;
	u32 return_address;
};

static __always_inline bool tree_open(const struct call_site *site, struct call_entry entry)
{
	struct call_stack *stack = site->stack;
	u32 generation = site->ring->calls.generation;
	u64 cookie = entry.cookie;

	stack->count = 0;
	if (!(cookie & COOKIE_ROOT) || !GENERATION_EPOCH(generation) || !root_is_wanted(site))
		return false;
	stack->generation = generation;
	stack->root_sp =
		COOKIE_BACKEND(cookie) == BACKEND_MULTI || COOKIE_BACKEND(cookie) == BACKEND_KPROBE
			? entry.sp
			: 0;
	stack->muted = root_is_left_out(site->ring, COOKIE_ID(cookie));
	stack->frames[0] = (struct call_frame){ COOKIE_ID(cookie), 1, 0, stack->muted, entry.sp };
	stack->returns[0] = entry.return_address;
	stack->count = 1;
	if (stack->muted)
		return true;
	/* Otherwise it was announced as it got the CPU, which spares the verifier much work here.
	 */
	if (FILTER_ON && site->task)
		task_key(site->task);
	if (site->goroutine || site->context != CONTEXT_TASK)
		entry_record(site, EVENT_call_enter, COOKIE_ID(cookie), 0, PATH_UNCHECKED);
	else
		call_record(site, EVENT_root_enter, false, COOKIE_ID(cookie), 0, 0);
	return true;
}

/* The stack has @count frames, from 1 to one less than it can hold. */
static __always_inline struct call_frame *frame_top(struct call_stack *stack, u64 count)
{
	u64 top = count - 1;

	OPAQUE(top);
	struct call_frame *frame = &stack->frames[top % CALL_STACK_DEPTH];

	OPAQUE(frame);
	return frame;
}

/* Whether the function that has just been entered is a root with events. */
static __always_inline bool root_is_recorded(const struct call_site *site, u64 cookie)
{
	return cookie & COOKIE_ROOT && call_stack_is_recorded(site->stack, &site->ring->calls) &&
	       !frame_top(site->stack, site->stack->count)->silent;
}

static __always_inline u32 levels_beneath_root(const struct call_frame *caller, u64 cookie)
{
	return cookie & COOKIE_ROOT ? 0 : (caller->beneath_root + 1) & BENEATH_ROOT_MASK;
}

/* NAME.part.0 is the rest of NAME, unless a caller has NAME's first part inlined. */
static __always_inline bool is_silent(const struct call_frame *caller, u64 cookie)
{
	return levels_beneath_root(caller, cookie) > calls_settings.max_depth ||
	       COOKIE_WHOLE(cookie) == caller->function;
}

/* @caller is frame_top() of @count. */
static __always_inline void frame_push(const struct call_site *site, struct call_frame *caller,
				       u64 count, struct call_entry entry, bool silent, u64 path)
{
	u16 function = COOKIE_ID(entry.cookie);
	u32 depth = caller->depth;

	caller[1] =
		(struct call_frame){ function, depth + !silent,
				     levels_beneath_root(caller, entry.cookie), silent, entry.sp };
	site->stack->returns[count % CALL_STACK_DEPTH] = entry.return_address;
	site->stack->count = count + 1;
	if (!silent)
		entry_record(site, EVENT_call_enter + site->stack->type_offset, function, depth,
			     path);
}

/* Returns whether it was recorded. */
static __always_inline bool frame_pop(const struct call_site *site, u64 at, u16 function,
				      s64 result)
{
	const struct call_frame *frame = &site->stack->frames[at];
	u32 depth = frame->depth - 1;

	site->stack->count = at;
	if (UNLIKELY(frame->silent))
		return false;
	call_record(site, entry_type(site, depth) + 1, true, function, depth, result);
	return true;
}
