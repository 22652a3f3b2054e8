// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How one probed call led to the next. The two functions, the return address and the distance
 * between the two frames tell paths apart, so the stack is walked only the first time.
 */
#pragma once

#include "bpf/lib/call_stack.h"
#include "bpf/lib/stack.h"

#define PATH_BITS 16
#define PATH_TRIES 4
#define PATH_CLAIMED 1
#define PATH_WALK_BYTES (48 * sizeof(u64))
#define TAIL_CALLS_MAX 6

/* A path's id is its index. */
u64 calls_paths[1 << PATH_BITS];

static __always_inline u64 path_key(const struct call_frame *caller, struct call_entry entry)
{
	return (entry.cookie << 32 ^ (u64)(u32)(caller->sp - entry.sp) << 16 ^ caller->function)
		       << 16 ^
	       entry.return_address;
}

static __always_inline u64 path_home(u64 key)
{
	return key * 0x9e3779b97f4a7c15ULL >> (64 - PATH_BITS);
}

/* The slot behind its @home that has @key, if any does. It has no branches, for the verifier. */
static __always_inline u64 path_displaced(u64 home, u64 key)
{
	u64 path = (u16)(home + 1);

#pragma clang loop unroll(full)
	for (int tries = 2; tries < PATH_TRIES; tries++) {
		u64 difference = calls_paths[path] ^ key, negated = -difference;

		OPAQUE(negated);
		path = (u16)(path + ((difference | negated) >> 63));
	}
	return path;
}

static __always_inline u64 one_if_equal(u32 a, u32 b)
{
	u64 difference = a ^ b;

	OPAQUE(difference);
	return (difference - 1) >> 63;
}

/*
 * A function that was reached by a tail call returns where the one before it would have. This has
 * no branches, which would multiply the verifier's work.
 */
static __always_inline u32 caller_return_address(const struct call_stack *stack, u64 count)
{
	u64 found = 0;

#pragma clang loop unroll(disable)
	for (u64 i = TAIL_CALLS_MAX; i; i--) {
		u64 at = count - i;

		OPAQUE(at);
		u32 address = stack->returns[at % CALL_STACK_DEPTH];
		u64 passed = at >> 63 |
			     one_if_equal(address, calls_settings.return_trampolines[0]) |
			     one_if_equal(address, calls_settings.return_trampolines[1]);

		OPAQUE(passed);
		found ^= (found ^ address) & (passed - 1);
	}
	return found;
}

/*
 * The tree is muted meanwhile, since the walk calls functions that have probes. Its cost counts
 * from
 * @began_ns, when the probe left the way that calibration measures.
 */
static __always_inline bool path_walk(void *ctx, const struct call_site *site,
				      const struct call_entry *entry, u64 path, u64 began_ns)
{
	u64 cookie = entry->cookie;
	struct call_stack *stack = site->stack;
	u64 count = stack->count;
	struct record record;
	struct event_path_walk *event = RECORD_OPEN_IN(site->ring, &record, calls, path_walk,
						       site->task ? site->task->key : 0,
						       sizeof(struct wire_stack) + PATH_WALK_BYTES);

	if (!event)
		return false;
	struct wire_stack *walked = record_end(&record);

	stack->muted = true;
	u16 frames = stack_frame_count(bpf_get_stack(ctx, walked->addresses, PATH_WALK_BYTES, 0));

	stack->muted = false;
	*walked = (struct wire_stack){ .kernel_count = frames };
	event->stack = record_added(&record, WIRE_STACK, sizeof(*walked) + frames * sizeof(u64));
	event->path = path;
	event->function = COOKIE_ID(cookie);
	event->caller = frame_top(stack, count)->function;
	event->outer = frame_top(stack, count - 1)->function * (count > 1);
	event->end = caller_return_address(stack, count);
	event->tail = one_if_equal(entry->return_address, calls_settings.return_trampolines[0]);
	event->context = site->context;
	event->cost_ns = bpf_ktime_get_ns() - began_ns +
			 site->ring->calls.costs[COOKIE_BACKEND(cookie)].event_ns;
	record_close(&record);
	return true;
}

static __always_inline u64 *path_place(u64 path)
{
	OPAQUE(path);
	return &calls_paths[path % (1 << PATH_BITS)];
}

/* The slot that has @key, or else a free one, or else 0. */
static __noinline u64 path_slot(u64 key)
{
	u64 path = path_home(key);

	for (int tries = 0; tries < PATH_TRIES; tries++) {
		u64 held = *path_place(path + tries);

		if ((u16)(path + tries) > PATH_UNKNOWN && (held == key || !held))
			return (u16)(path + tries);
	}
	return 0;
}

/* No other CPU uses a new path's id before its walk is in a ring. */
static __always_inline u64 path_find(void *ctx, const struct call_site *site,
				     const struct call_entry *entry, u64 key, u64 began_ns)
{
	u64 path = path_slot(key);

	/* Through memory, so that the verifier checks what follows once. */
	bpf_probe_read_kernel(&path, sizeof(path), &path);
	if (!path)
		return PATH_UNKNOWN;
	u64 found = __sync_val_compare_and_swap(path_place(path), 0, PATH_CLAIMED);

	if (found)
		return found == key ? path : PATH_UNKNOWN;
	bool known = site->stack->type_offset || path_walk(ctx, site, entry, path, began_ns);

	*path_place(path) = known ? key : 0;
	return known ? path : PATH_UNKNOWN;
}

/* For --stacks, in a root that has just been entered. Unless it is NULL, finish with the next. */
static __always_inline struct event_root_stack *
root_stack_open(struct record *record, const struct call_site *site, u64 cookie)
{
	if (!root_is_recorded(site, cookie))
		return NULL;
	struct event_root_stack *event =
		RECORD_OPEN_IN(site->ring, record, calls, root_stack,
			       site->task ? site->task->key : 0, STACK_COPY_ROOM_BYTES);

	if (event) {
		event->context = site->context;
		event->goroutine = site->goroutine;
		site->stack->muted = true;
	}
	return event;
}

static __always_inline void root_stack_close(struct record *record, const struct call_site *site,
					     struct event_root_stack *event, u64 cookie)
{
	site->stack->muted = false;
	event->cost_ns = bpf_ktime_get_ns() - event->head.time_ns +
			 record->ring->calls.costs[COOKIE_BACKEND(cookie)].event_ns;
	record_close(record);
}
