// SPDX-License-Identifier: GPL-2.0-or-later
/* The requests and bios that are in flight, and the events of their issue and their end. */
#pragma once

#include "bpf/sources/block_origins.h"
#include "bpf/sources/files_operations.h"
#include "bpf/wire/block_errnos.h"

#define FLIGHTS_MAX 65536
#define IO_ERROR_UNKNOWN 5 /* EIO */
#define KERNEL_STACK_MIN_BYTES 16384

const volatile bool block_has_io_start;
const volatile u32 block_queued_bit; /* BIO_TRACE_COMPLETION */

/* A request that a driver has. */
struct flight {
	u64 key; /* 0 if it is not being recorded */
	u64 origin; /* its key in block_origins, or 0 */
	u64 mark; /* tells it from a later request at the same address; see request_mark() */
	u8 status; /* the first failure */
	bool begun; /* a part of it is complete */
	bool resumes; /* the rest will be issued again */
	bool ended; /* and the ring had no room to say so */
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, FLIGHTS_MAX);
	__type(key, u64);
	__type(value, struct flight);
} block_flights SEC(".maps");

const volatile struct block_errnos block_errnos;

struct issue {
	u64 sector;
	u64 disk; /* the address of its gendisk */
	u32 device, bytes;
	u32 kernel_flags;
	u64 mark;
	u64 bio; /* the address of the first */
};

/*
 * An origin is too large for the stack, which a filter all but fills. A program never runs inside
 * itself on one CPU, so each can have a draft there.
 */
enum draft {
	DRAFT_MADE,
	DRAFT_COMMAND,
	DRAFT_ISSUE,
	DRAFT_BIO,
	DRAFT_COUNT,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, DRAFT_COUNT);
	__type(key, u32);
	__type(value, struct origin);
} block_drafts SEC(".maps");

static __always_inline struct origin *origin_draft(u32 draft)
{
	struct origin *origin = bpf_map_lookup_elem(&block_drafts, &draft);

	if (origin)
		__builtin_memset(origin, 0, sizeof(*origin));
	return origin;
}

static __always_inline bool is_passthrough(u32 kernel_flags)
{
	u32 op = kernel_flags & REQ_OP_MASK;

	return op == REQ_OP(DRV_IN) || op == REQ_OP(DRV_OUT);
}

static __always_inline bool is_empty_flush(u32 kernel_flags, u32 bytes)
{
	return !bytes && REQ_FLAG(kernel_flags, PREFLUSH);
}

GLOBAL_FUNCTION int io_op_of(u32 kernel_flags, u32 bytes)
{
	u32 op = kernel_flags & REQ_OP_MASK;

	if (op == REQ_OP(FLUSH) || is_empty_flush(kernel_flags, bytes))
		return IO_FLUSH;
	if (op == REQ_OP(READ))
		return IO_READ;
	if (op == REQ_OP(WRITE) || op == REQ_OP(ZONE_APPEND))
		return IO_WRITE;
	if (op == REQ_OP(DISCARD) || op == REQ_OP(SECURE_ERASE))
		return IO_DISCARD;
	return op == REQ_OP(WRITE_ZEROES) ? IO_ZEROES : IO_OTHER;
}

static __always_inline u32 io_flags_of(u32 flags)
{
	return REQ_FLAG(flags, SYNC) * IO_SYNC | REQ_FLAG(flags, META) * IO_META |
	       REQ_FLAG(flags, FUA) * IO_FUA | REQ_FLAG(flags, PREFLUSH) * IO_PREFLUSH |
	       REQ_FLAG(flags, RAHEAD) * IO_READAHEAD | REQ_FLAG(flags, POLLED) * IO_POLLED |
	       REQ_FLAG(flags, BACKGROUND) * IO_BACKGROUND | REQ_FLAG(flags, SWAP) * IO_SWAP;
}

/* Returns whether it was recorded. */
GLOBAL_FUNCTION int io_done_record(u64 key, u32 outcome, u64 status)
{
	struct record record;
	struct event_io_done *event = RECORD_OPEN(&record, block, io_done, 0, 0);

	if (!event)
		return false;
	event->request = key;
	event->outcome = outcome;
	event->error = status < BLOCK_STATUSES ? block_errnos.by_status[status] : IO_ERROR_UNKNOWN;
	record_close(&record);
	return true;
}

static __always_inline bool has_sector(enum io_op op, const struct issue *issue)
{
	return op != IO_FLUSH && !is_passthrough(issue->kernel_flags);
}

GLOBAL_FUNCTION int io_filter_keeps(const struct issue *issue, const struct origin *origin, int op)
{
	if (!FILTER_ON || !issue || !origin)
		return true;
	struct filter_span *span = filter_span_open(origin->task ? &origin->filtered : NULL,
						    bpf_get_smp_processor_id());

	if (!span)
		return false;
	filter_set_op(span, op);
	filter_set_text(span, FIELD_device,
			(void *)issue->disk + bpf_core_field_offset(struct gendisk, disk_name));
	if (origin->partition)
		filter_set_text(span, FIELD_partition, (void *)origin->partition_name);
	FILTER_SET_NUMBER(span, bytes, issue->bytes);
	if (has_sector(op, issue))
		FILTER_SET_NUMBER(span, sector, issue->sector);
	return filter_span_close(span, KIND_io);
}

/* Returns the request's key, or 0 if it was not recorded. */
static __always_inline u64 io_issue_record(const struct issue *issue, const struct origin *origin)
{
	enum io_op op = io_op_of(issue->kernel_flags, issue->bytes);
	struct record record;

	if (FILTER_ON && !io_filter_keeps(issue, origin, op))
		return 0;
	struct event_io_issue *event = RECORD_OPEN(&record, block, io_issue, origin->task, 0);

	if (!event)
		return 0;
	u64 key = ring_new_key(record.ring);

	event->request = key;
	event->submission = origin->submission;
	event->device = issue->device;
	event->partition = origin->partition;
	event->op = op;
	event->flags = origin->flags | io_flags_of(issue->kernel_flags);
	if (op == IO_FLUSH)
		event->flags &= ~(u64)IO_PREFLUSH;
	event->sector = has_sector(op, issue) ? issue->sector : 0;
	event->bytes = issue->bytes;
	event->throttled_ns = origin->throttled_ns;
	event->tag_wait_ns = origin->tag_wait_ns;
	event->upper = origin->upper;
	event->above = origin->upper_sector;
	if (origin->time_ns && origin->time_ns <= event->head.time_ns)
		event->delay_ns = event->head.time_ns - origin->time_ns;
	else
		event->flags |= IO_DELAY_UNKNOWN;
	record_close(&record);
	return key;
}

static __always_inline struct flight *flight_find(u64 address)
{
	return bpf_map_lookup_elem(&block_flights, &address);
}

/* The address is in use again, so whatever still has it ended unseen. */
static __always_inline void flight_evict(u64 address, const struct flight *stale)
{
	if (!stale)
		return;
	if (stale->key && !stale->ended)
		count_unmatched(SOURCE_block, 1);
	if (stale->key)
		io_done_record(stale->key, IO_UNSEEN, 0);
	bpf_map_delete_elem(&block_flights, &address);
}

GLOBAL_FUNCTION int service_record(u64 request, u64 operation)
{
	struct record record;
	struct event_io_serves *event = RECORD_OPEN(&record, block, io_serves, 0, 0);

	if (!event)
		return 0;
	event->request = request;
	event->operation = operation;
	record_close(&record);
	return 0;
}

struct service_search {
	u64 request, bio, last_operation;
};

static long service_step(u32 index __attribute__((unused)), struct service_search *search)
{
	struct bio *bio = (void *)search->bio;
	const u64 operation = operation_of_bio(search->bio);

	if (operation && operation != search->last_operation)
		service_record(search->request, operation);
	search->last_operation = operation;
	search->bio = (u64)BPF_CORE_READ(bio, bi_next);
	return !search->bio;
}

/* Merged bios may each be of another asynchronous operation. */
static __always_inline void services_record(u64 request, const struct issue *issue,
					    const struct origin *origin)
{
	struct service_search search = { request, issue->bio, 0 };

	if (!SOURCE_ON(files) || !files_saw_operations || !request || origin->flags & IO_STACKED)
		return;
	if (origin->operation)
		service_record(request, origin->operation);
	bpf_loop(origin->flags & IO_BIO ? 1 : REQUEST_MAX_BIOS, service_step, &search, 0);
}

GLOBAL_FUNCTION int flight_begin(u64 address, u64 origin_key, const struct issue *issue,
				 const struct origin *origin)
{
	struct flight flight;

	if (!issue || !origin)
		return 0;
	__builtin_memset(&flight, 0, sizeof(flight));
	flight.key = io_issue_record(issue, origin);
	services_record(flight.key, issue, origin);
	flight.origin = origin_key;
	flight.mark = issue->mark;
	if (bpf_map_update_elem(&block_flights, &address, &flight, BPF_ANY) && flight.key) {
		count_unmatched(SOURCE_block, 1);
		io_done_record(flight.key, IO_UNSEEN, 0);
	}
	return 0;
}

/* If the ring is full, the entry stays, so that flight_evict() closes the request later. */
static __always_inline void flight_end(u64 address, struct flight *flight, u32 outcome)
{
	if (!flight->key || io_done_record(flight->key, outcome, flight->status))
		bpf_map_delete_elem(&block_flights, &address);
	else
		flight->ended = true;
}
