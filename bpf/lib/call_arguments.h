// SPDX-License-Identifier: GPL-2.0-or-later
/* --args and --arg: the arguments of a root that has just been entered. */
#pragma once

#include "bpf/lib/call_stack.h"
#include "bpf/lib/fetch.h"

/* By ARGUMENTS_KEY(). The recorder sizes and fills this. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct fetch_plan);
} calls_arguments SEC(".maps");

static __always_inline const struct fetch_plan *arguments_plan(u64 cookie, bool by_fentry)
{
	return bpf_map_lookup_elem(&calls_arguments,
				   &(u32){ ARGUMENTS_KEY(COOKIE_ID(cookie), by_fentry) });
}

static __always_inline void arguments_record(void *ctx, const struct call_site *site, u64 cookie,
					     bool in_kernel)
{
	const struct fetch_plan *plan =
		arguments_plan(cookie, COOKIE_BACKEND(cookie) == BACKEND_FENTRY);
	struct call_stack *stack = site->stack;
	struct record record;

	if (!plan || !root_is_recorded(site, cookie))
		return;
	u32 depth = frame_top(stack, stack->count)->depth - 1;
	bool is_carried = !depth && site->context == CONTEXT_TASK && !site->goroutine;
	struct event_call_args *event = record_reserve(
		&record, site->ring, SOURCE_calls, is_carried ? EVENT_root_args : EVENT_call_args,
		site->task ? site->task->key : 0, sizeof(*event) + plan->count * sizeof(u64),
		plan->text_bytes);

	if (!event)
		return;
	event->function = COOKIE_ID(cookie);
	event->level = CALL_LEVEL(depth, site->context);
	event->serial = stack->serial;
	event->goroutine = site->goroutine;
	/* Reading memory calls functions that may have probes. */
	stack->muted = true;
	event->absent = record_add_fetches(&record, plan, ctx, sizeof(*event), in_kernel);
	stack->muted = false;
	event->cost_ns = bpf_ktime_get_ns() - event->head.time_ns +
			 site->ring->calls.costs[COOKIE_BACKEND(cookie)].event_ns;
	record_close(&record);
}
