// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader's side of the rings. bpf/wire/wire.h explains them. */
#pragma once

#include "base/workers.h"
#include "record/load/loader.h"
#include "record/ring/triage.h"

/* A ring rings the doorbell this often while it fills once. */
#define DOORBELLS_PER_RING 8

struct ring_reader {
	struct ring *ring;
	u64 ring_bytes;
	u16 cpu;
	u32 batch_events; /* at most */
	bool refuses_copies;
	u64 tail;
	u64 head, head_ns; /* at the last ring_look() */
	u64 last_ns; /* of the latest record read */
	u64 safe_ns; /* every earlier event has been read */
	u64 looked_ns; /* when the counts of loss were last read */
	u64 hotplug_ns; /* the ring's, when the main thread last acted on it */
	u64 lost[LOSS_CAUSE_COUNT][SOURCE_COUNT];
};

struct rings {
	VEC(struct ring_reader) readers;
	u64 ring_bytes;
	struct workers *maker;
	int map_fd; /* or a negative errno; the maker's until it is done */
	void *memory;
	size_t memory_bytes;
};

/* The size of each ring: @asked_bytes rounded up to a power of two, or by default if it is 0. */
u64 rings_size(u64 asked_bytes);

/*
 * How many threads empty this machine's rings, and how many encode what they take. Those are more,
 * since they stand idle whenever the pipeline waits, and must then make up for it.
 */
unsigned rings_drainer_count(void);
unsigned rings_encoder_count(void);

/* The kernel clears all their memory, so they are made on another thread while we go on. */
void rings_begin(struct rings *rings, u64 ring_bytes);

/* Before and after the programs are loaded. */
bool rings_configure(struct rings *rings, struct loader *loader, struct error *err);
bool rings_map(struct rings *rings, struct error *err);
void rings_release(struct rings *rings);

/* Tells the programs that the kernel can skip @what; see bpf/lib/guards.h. */
void rings_mark_guarded(struct rings *rings, enum guarded what);

/* While the rings are off, events are neither recorded nor counted as lost. */
void rings_switch(struct rings *rings, bool live);

/* Copies of user stacks are most of a backlog's bytes. */
void ring_refuse_copies(struct ring_reader *reader, bool refuses);

/* Whether it holds twice as much as makes it ring the doorbell. */
bool ring_is_overdue(const struct ring_reader *reader);

/* Notes how far the ring has been filled. */
void ring_look(struct ring_reader *reader);

/* Moves committed records, up to there, into @out until they pass @budget_bytes. Returns how many
 * bytes. */
size_t ring_read(struct ring_reader *reader, const struct triage *triage, size_t budget_bytes,
		 struct ring_batches *out);

/* Adds a loss event for each count that has grown, none earlier than @watermark_ns. */
void ring_read_losses(struct ring_reader *reader, u64 watermark_ns, struct ring_batches *out);

/* After the last read: adds a loss event if a record that was never finished has held up others. */
void ring_read_remainder(struct ring_reader *reader, u64 watermark_ns, struct ring_batches *out);
