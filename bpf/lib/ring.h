// SPDX-License-Identifier: GPL-2.0-or-later
/* How programs write events. bpf/wire/wire.h explains the rings. */
#pragma once

#include "bpf/lib/kernel.h"
#include "bpf/wire/ring_protocol.h"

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

/* Counts an event that could not be made, as when a table is full. */
static __always_inline void count_skipped(enum source_id source)
{
	ring_count_loss(ring_here(), source, LOSS_SKIPPED);
}

/* Counts recorded events whose other halves the kernel never delivered. */
static __always_inline void count_unmatched(enum source_id source, u64 count)
{
	ring_count_losses(ring_here(), source, LOSS_UNMATCHED, count);
}

/* A key that this capture never reuses, and never zero. */
static __always_inline u64 ring_new_key(struct ring *ring)
{
	return (__sync_fetch_and_add(&ring->cpu.serial, 1) + 1) * SCOPE_MAX_CPUS +
	       bpf_get_smp_processor_id();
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

static __always_inline void record_close(struct record *record)
{
	if (UNLIKELY(record_commit(record)))
		bpf_ringbuf_output(&doorbell, &(u32){ 0 }, sizeof(u32), BPF_RB_FORCE_WAKEUP);
}
