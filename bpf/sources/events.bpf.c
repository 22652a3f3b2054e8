// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `events`: tracepoints, USDT probes and samples that the user has named. */
#include "bpf/lib/context.h"
#include "bpf/lib/fetch.h"
#include "bpf/lib/own_stack.h"
#include "bpf/lib/stack.h"

/* The recorder sizes and fills this. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct hit_plan);
} events_plans SEC(".maps");

/* Whether any plan has them. The verifier skips the code for what none has. */
const volatile u32 events_have_stacks, events_have_fetches;

/* As much of struct bpf_perf_event_data as is used. */
struct sample_context {
	struct pt_regs registers;
	struct sample_values values;
};

static __always_inline const struct hit_plan *hit_plan_of(void *ctx)
{
	return bpf_map_lookup_elem(&events_plans, &(u32){ bpf_get_attach_cookie(ctx) });
}

/* Recording the recorder's own work would make more of it. An interrupt only happens to stop it. */
static __always_inline bool hit_is_wanted(const struct hit_plan *plan,
					  const struct task_state *state, struct ring *ring)
{
	return task_in_scope(state) && (LIKELY(!(state->membership & MEMBER_RECORDER)) ||
					plan->keeps_recorder || context_here(ring) != CONTEXT_TASK);
}

static __always_inline u64 trace_bytes(const struct hit_plan *plan, void *ctx)
{
	u64 size_bytes = plan->fixed_bytes;
	u32 place;

	if (plan->last_dynamic &&
	    !bpf_probe_read_kernel(&place, sizeof(place),
				   (void *)address_of(ctx) + plan->last_dynamic)) {
		u64 end = plan->dynamic_base + (u16)place + (place >> 16);

		size_bytes = end > size_bytes ? end : size_bytes;
	}
	return size_bytes - TRACE_HEADER_BYTES;
}

static __always_inline u64 record_add_hit_stack(struct record *record, void *ctx,
						struct task_state *state, enum hit_origin origin)
{
	struct wire_stack *stack = record_end(record);
	u8 muted = state->calls.muted;

	if (origin == HIT_SAMPLE)
		return record_add_sample_stack(record, ctx, state);
	/* What this calls is no part of a measured call. */
	state->calls.muted = true;
	u32 size_bytes = stack_take(ctx, stack, state, 0);

	if (stack_can_be_copied(stack, bpf_get_current_task_btf()) &&
	    !(state->membership & MEMBER_RECORDER) && record->position < record->ring->copy_limit)
		size_bytes += stack_add_copy(stack, size_bytes, true);
	state->calls.muted = muted;
	return record_added(record, WIRE_STACK, size_bytes);
}

static __always_inline void hit_record(void *ctx, enum hit_origin origin)
{
	const struct hit_plan *plan = hit_plan_of(ctx);
	struct task_state *state = task_current();
	struct ring *ring = ring_here();
	struct record record;

	if (!plan || !ring || !hit_is_wanted(plan, state, ring))
		return;
	u32 key = task_key(state), cells_bytes = plan->arguments.count * sizeof(u64);
	bool takes_stack = events_have_stacks && plan->takes_stack;
	u64 copied_bytes = origin == HIT_TRACEPOINT ? trace_bytes(plan, ctx)
			   : origin == HIT_SAMPLE   ? sizeof(struct sample_values)
						    : 0;

	OPAQUE(copied_bytes);
	if (copied_bytes > TRACE_MAX_BYTES)
		return count_skipped(SOURCE_events);
	struct event_hit *event = record_reserve(
		&record, ring, SOURCE_events, EVENT_hit, key,
		sizeof(*event) + cells_bytes + ((copied_bytes + 7) & ~7ULL),
		plan->arguments.text_bytes + (takes_stack ? STACK_COPY_ROOM_BYTES : 0));

	if (!event)
		return;
	void *copy = room_at((void *)event, sizeof(*event) + cells_bytes);

	event->probe = plan->probe;
	if (origin == HIT_TRACEPOINT) {
		bpf_probe_read_kernel(copy, copied_bytes,
				      (void *)address_of(ctx) + TRACE_HEADER_BYTES);
	} else if (origin == HIT_SAMPLE) {
		((struct sample_values *)copy)->period =
			((volatile struct sample_context *)ctx)->values.period;
		((struct sample_values *)copy)->address =
			((volatile struct sample_context *)ctx)->values.address;
	}
	if (origin != HIT_SAMPLE && events_have_fetches && cells_bytes)
		event->absent =
			record_add_fetches(&record, &plan->arguments, ctx, sizeof(*event), false);
	if (takes_stack)
		event->stack = record_add_hit_stack(&record, ctx, state, origin);
	record_close(&record);
}

/* It returns 1, since 0 would hide the event from anyone else who records it. */
SEC("?tracepoint")
int krec_events_tracepoint(void *ctx)
{
	hit_record(ctx, HIT_TRACEPOINT);
	return 1;
}

/*
 * From Linux 7.2 these run through trace_call_bpf_faultable(), which does not keep other
 * tracepoints' programs off the CPU. One program for both could interrupt itself, and the kernel
 * gives a program only one private stack on each CPU.
 */
SEC("?tracepoint")
int krec_events_syscall(void *ctx)
{
	hit_record(ctx, HIT_TRACEPOINT);
	return 1;
}

SEC("?uprobe")
int krec_events_usdt(struct pt_regs *registers)
{
	stay_on_own_stack(registers);
	hit_record(registers, HIT_USDT);
	return 0;
}

/* It runs before the program above, at a probe that may have strings. */
SEC("?uprobe.s")
int krec_events_touch(struct pt_regs *registers)
{
	stay_on_own_stack(registers);
	const struct hit_plan *plan = hit_plan_of(registers);

	if (plan && task_in_scope(task_find(bpf_get_current_task())))
		fetches_touch(&plan->arguments, registers);
	return 0;
}

SEC("?perf_event")
int krec_events_sample(void *ctx)
{
	hit_record(ctx, HIT_SAMPLE);
	return 0;
}
