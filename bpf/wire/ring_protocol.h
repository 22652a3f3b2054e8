// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The producer's side of a ring. It uses no map, so that a test can run it in user space: whoever
 * includes it supplies `settings`, bpf_ktime_get_ns(), OPAQUE(), LIKELY() and UNLIKELY().
 */
#pragma once

#include "bpf/wire/wire.h"

/* Only an interrupt or a preemption on this CPU can make a reservation fail. */
#define RING_RESERVE_TRIES 4

static __always_inline void ring_count_losses(struct ring *ring, enum source_id source,
					      enum loss_cause cause, u64 count)
{
	if (ring && ring->live)
		__sync_fetch_and_add(&ring->lost[cause][source], count);
}

static __always_inline void ring_count_loss(struct ring *ring, enum source_id source,
					    enum loss_cause cause)
{
	ring_count_losses(ring, source, cause, 1);
}

/* A record being written. Its memory starts out as zeros. */
struct record {
	struct ring *ring;
	struct event *event;
	u64 position;
	u32 type, used_bytes, reserved_bytes;
	bool grows;
};

static __always_inline void *record_reserve(struct record *record, struct ring *ring,
					    enum source_id source, u32 type, u32 task,
					    u32 fixed_bytes, u32 extra_bytes)
{
	u32 size_bytes = fixed_bytes + ((extra_bytes + 7) & ~7U);
	u64 position;

	/* Even after a failure clang may spill its members, and the verifier refuses an unset one.
	 */
	*record = (struct record){ 0 };
	if (!ring)
		return NULL;
	for (int tries = 0;; tries++) {
		position = *(volatile u64 *)&ring->head;
		if (UNLIKELY(position >= *(volatile u64 *)&ring->limit ||
			     tries == RING_RESERVE_TRIES)) {
			ring_count_loss(ring, source, LOSS_RING);
			return NULL;
		}
		u64 found =
			__sync_val_compare_and_swap(&ring->head, position, position + size_bytes);

		OPAQUE(found);
		if (LIKELY(found == position))
			break;
	}
	/* Positions are multiples of 8, which the verifier must see to allow an atomic store. */
	struct event *event = (void *)ring->data + (position & settings.ring_mask);

	if (!event)
		__builtin_unreachable();
	event->time_ns = bpf_ktime_get_ns();
	event->task = task;
	*record = (struct record){ ring,	event,	    position,	     type,
				   fixed_bytes, size_bytes, extra_bytes != 0 };
	return event;
}

/* Where the next text or stack goes. It is aligned to 8 bytes. */
static __always_inline void *record_end(const struct record *record)
{
	u64 offset = record->used_bytes;

	OPAQUE(offset);
	return (void *)record->event + (offset & RECORD_MAX_BYTES);
}

/*
 * Accounts for @size_bytes at record_end(), and returns the value of the field that holds them.
 * Nothing but zeros may have been written beyond them: the reader takes anything else for a record.
 */
static __always_inline u64 record_added(struct record *record, u32 form, u32 size_bytes)
{
	u64 field = WIRE_FIELD(form, record->used_bytes, size_bytes);

	record->used_bytes += (size_bytes + 7) & ~7U;
	return field;
}

/* Returns whether the ring has filled by another eighth. */
static __always_inline bool record_commit(struct record *record)
{
	struct ring *ring = record->ring;
	u64 end = record->position + record->reserved_bytes;

	/* Give back what was not used, unless a nested event has come after it. */
	if (record->grows &&
	    __sync_val_compare_and_swap(&ring->head, end, record->position + record->used_bytes) ==
		    end)
		end = record->position + record->used_bytes;
	u32 first_word = (u32)(end - record->position) / 8 | record->type << 16;

#ifdef __TARGET_ARCH_x86
	asm volatile("" ::: "memory");
	*(volatile u32 *)record->event = first_word;
#else
	__sync_lock_test_and_set((u32 *)record->event, first_word);
#endif
	return (record->position ^ end) >= settings.doorbell_bytes;
}
