// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Contended kernel locks. The source `sched` needs only to know which one a thread sleeps on; the
 * source `locks` records every wait, spinning included.
 *
 * These run inside any spinlock, even that of the doorbell, so they must never ring it.
 */
#include "bpf/lib/locks.h"
#include "bpf/lib/context.h"
#include "bpf/lib/stack.h"

/* A mutex spins first and may then sleep, which is all one wait. */
static __always_inline bool only_spins(u32 flags)
{
	return flags & CONTENDED_SPIN && !(flags & CONTENDED_MUTEX);
}

SEC("?tp_btf/contention_end")
int krec_locks_end(u64 *ctx)
{
	struct task_state *state = task_find(bpf_get_current_task());
	u64 address = address_of((void *)ctx[0]);

	if (!state)
		return 0;
	struct ring *ring = SOURCE_ON(locks) ? ring_here() : NULL;
	enum context context = ring ? context_here(ring) : CONTEXT_TASK;
	struct contention *open = &state->contention;
	struct record record;

	if (ring && ring->cpu.spins[context].address == address)
		open = &ring->cpu.spins[context];
	if (open->address != address)
		return 0;
	struct contention ended = *open;

	open->address = 0;
	if (!ring || !ended.since_ns)
		return 0;
	struct event_lock_wait *event = RECORD_OPEN_IN(ring, &record, locks, lock_wait, state->key,
						       LOCK_ROOM_BYTES + STACK_ROOM_BYTES);

	if (!event)
		return 0;
	event->elapsed_ns = event->head.time_ns - ended.since_ns;
	event->context = context;
	event->lock = record_add_kernel_lock(&record, &ended);
	event->stack = record_add_stack(&record, ctx, state, 0);
	record_commit(&record);
	return 0;
}

SEC("?tp_btf/contention_begin")
int krec_locks_begin(u64 *ctx)
{
	u64 address = address_of((void *)ctx[0]);
	u32 flags = ctx[1];

	if (only_spins(flags) && !SOURCE_ON(locks))
		return 0;
	struct task_state *state = task_find(bpf_get_current_task());
	struct ring *ring = ring_here();

	if (!state || !ring)
		return 0;
	struct contention *open =
		only_spins(flags) ? &ring->cpu.spins[context_here(ring)] : &state->contention;

	if (open->address == address && flags & CONTENDED_MUTEX)
		return 0;
	bool kept = SOURCE_ON(locks) && !(state->membership & MEMBER_RECORDER) &&
		    task_keeps(state, KIND_lock);

	*open = (struct contention){ address, kept ? bpf_ktime_get_ns() : 0, flags };
	return 0;
}
