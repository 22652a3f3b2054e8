// SPDX-License-Identifier: GPL-2.0-or-later
/* The producer's side of the rings. bpf/wire.h explains them. */
#pragma once

#include "bpf/kernel.h"

/* Only an interrupt or a preemption on this CPU can make a reservation fail. */
#define RING_RESERVE_TRIES 4

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The recorder sets the number of rings and their size. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, RING_HEADER_BYTES);
	__uint(max_entries, 1);
} rings SEC(".maps");

/* Wakes the reader each time that a ring has filled by another eighth. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} doorbell SEC(".maps");

static __always_inline struct ring *ring_here(void)
{
	u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&rings, &cpu);
}

static __always_inline void ring_count_loss(struct ring *ring, enum source_id source,
					    enum loss_cause cause)
{
	if (ring && ring->live)
		__sync_fetch_and_add(&ring->lost[cause][source], 1);
}

/* Counts an event that could not be made, as when a table is full. */
static __always_inline void count_skipped(enum source_id source)
{
	ring_count_loss(ring_here(), source, LOSS_SKIPPED);
}

/* A key that this capture never reuses, and never zero. */
static __always_inline u64 ring_new_key(struct ring *ring)
{
	return (__sync_fetch_and_add(&ring->cpu.serial, 1) + 1) * SCOPE_MAX_CPUS +
	       bpf_get_smp_processor_id();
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

	__builtin_assume(event);
	event->time_ns = bpf_ktime_get_ns();
	event->task = task;
	*record = (struct record){ ring,	event,	    position,	     type,
				   fixed_bytes, size_bytes, extra_bytes != 0 };
	return event;
}

/*
 * Returns a struct event_NAME to fill in, followed by room for @extra_bytes of texts and stacks,
 * or NULL with the loss counted. Every path must then reach record_close().
 */
#define RECORD_OPEN_IN(ring, record, source, name, task, extra_bytes) \
	((struct event_##name *)record_reserve(record, ring, SOURCE_##source, EVENT_##name, task, \
					       sizeof(struct event_##name), extra_bytes))
#define RECORD_OPEN(record, source, name, task, extra_bytes) \
	RECORD_OPEN_IN(ring_here(), record, source, name, task, extra_bytes)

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

/* A string of the kernel's, which is cut if it does not fit into @room_bytes with its NUL. */
static __always_inline u64 record_add_string(struct record *record, const void *string,
					     u32 room_bytes)
{
	long size = bpf_probe_read_kernel_str(record_end(record), room_bytes, string);
	char last = 0;

	if (size == room_bytes)
		bpf_probe_read_kernel(&last, 1, string + room_bytes - 1);
	return size > 0 ? record_added(record, WIRE_STRING | (last ? WIRE_CUT : 0), size) : 0;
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

static __always_inline void record_close(struct record *record)
{
	if (UNLIKELY(record_commit(record)))
		bpf_ringbuf_output(&doorbell, &(u32){ 0 }, sizeof(u32), BPF_RB_FORCE_WAKEUP);
}
