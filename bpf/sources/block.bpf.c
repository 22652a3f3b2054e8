// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `block`. Issue and completion are paired by the address of the request, never by
 * sector. A device without requests (device-mapper, md, zram) is traced by its bios in their place.
 */
#include "bpf/sources/block_flights.h"

/* When it was made, and where it ends: neither changes as its parts complete. */
static __always_inline u64 request_mark(const struct request *request)
{
	u64 end = is_passthrough(request->cmd_flags) || !request->__data_len
			  ? 0
			  : request->__sector + request->__data_len / SECTOR_BYTES;

	return request->start_time_ns + (end << 20);
}

/* NULL as well if a completion and the next issue were both missed, so that it is another's. */
static __always_inline struct flight *request_flight(const struct request *request)
{
	struct flight *flight = flight_find(address_of(request));

	if (!flight || (flight->mark == request_mark(request) && !flight->ended))
		return flight;
	flight_evict(address_of(request), flight);
	return NULL;
}

SEC("tp_btf/block_getrq")
int krec_block_made(u64 *ctx)
{
	struct bio *bio = (void *)ctx[0];
	struct block_device *bdev = bio->bi_bdev;
	struct origin *origin = origin_draft(DRAFT_MADE);
	struct record record;

	if (!origin || !origin_make(ctx, bio, bdev, origin)) {
		origin_forget(address_of(bio));
		return 0;
	}
	origin_keep(address_of(bio), origin);
	if (FILTER_ON || !is_empty_flush(bio->bi_opf, bio->bi_iter.bi_size))
		return 0;
	struct event_io_empty_flush *event =
		RECORD_OPEN(&record, block, io_empty_flush, origin->task, 0);

	if (event) {
		event->device = origin->disk;
		record_close(&record);
	}
	return 0;
}

/* Notes the current task as the submitter of a pass-through command, which no bio announces. */
static __always_inline void command_own(struct request *request, struct block_device *disk,
					struct origin *origin)
{
	struct task_state *state = task_current();

	if (!state || !submitter_wanted(state, disk, 0)) {
		origin_forget(address_of(request));
		return;
	}
	origin->time_ns = bpf_ktime_get_ns();
	origin_own(origin, state);
	device_use(disk, state->visible);
	origin_keep(address_of(request), origin);
}

SEC("?tp_btf/block_io_start")
int krec_block_command(u64 *ctx)
{
	struct request *request = (void *)ctx[0];

	if (!is_passthrough(request->cmd_flags))
		return 0;
	struct gendisk *disk = request->q->disk;
	struct origin *origin = origin_draft(DRAFT_COMMAND);

	if (origin && address_of(disk))
		command_own(request, disk->part0, origin);
	return 0;
}

/*
 * Before "block: introduce block_io_start/block_io_done tracepoints" (6.5) the issue is the first
 * that is seen of a command. Whoever waits for it has the completion on its own stack.
 */
static __always_inline bool is_own_command(const struct request *request)
{
	struct task_struct___block *task = (void *)bpf_get_current_task();

	return !block_has_io_start && is_passthrough(request->cmd_flags) &&
	       (u64)BPF_CORE_READ(request, end_io_data) - (u64)BPF_CORE_READ(task, stack) <
		       KERNEL_STACK_MIN_BYTES;
}

/* For a request that was made before the recording, or that a multipath device cloned. */
static __always_inline void origin_unknown(struct request *request, struct gendisk *disk,
					   struct bio *first, struct origin *origin)
{
	struct block_device *bdev = first->bi_bdev;

	if (!address_of(bdev))
		bdev = disk->part0;
	origin->time_ns = request->start_time_ns;
	origin->flags = device_use(bdev, false);
	origin_place(origin, bdev);
}

/* Copies the request's origin, if it has one. Returns its key in *@key, except for a flush. */
static __always_inline bool origin_take(struct request *request, struct bio *first,
					struct origin *origin, u64 *key)
{
	if ((request->cmd_flags & REQ_OP_MASK) == REQ_OP(FLUSH)) {
		struct origin *waiter = flush_origin(request);

		if (!waiter)
			return false;
		*origin = *waiter;
		origin->flags &= IO_STACKED | IO_INTERNAL | IO_HOLDS_KNOWN;
		origin->throttled_ns = origin->tag_wait_ns = origin->operation = 0;
		origin->time_ns = request->start_time_ns;
		return true;
	}
	*key = is_passthrough(request->cmd_flags) ? address_of(request) : request_origin_bio(first);
	struct origin *known = origin_find(*key);

	if (!known || known->issued)
		return false;
	known->issued = true;
	*origin = *known;
	return true;
}

SEC("tp_btf/block_rq_issue")
int krec_block_issue(u64 *ctx)
{
	struct request *request = (void *)ctx[0];
	struct gendisk *disk = request->q->disk;
	struct bio *first = request->bio;
	struct flight *flight = request_flight(request);
	struct origin *origin = origin_draft(DRAFT_ISSUE);
	u64 origin_key = 0;

	if (flight && flight->resumes) {
		flight->resumes = false;
		return 0;
	}
	flight_evict(address_of(request), flight);
	/* An NVMe controller's own queue has no disk. */
	if (!address_of(disk) || !origin)
		return 0;
	if (is_own_command(request))
		command_own(request, disk->part0, origin);
	if (!origin_take(request, first, origin, &origin_key)) {
		if (settings.scoped)
			return 0;
		origin_unknown(request, disk, first, origin);
	}
	struct issue issue = {
		.sector = request->__sector,
		.disk = address_of(disk),
		.device = disk->part0->bd_dev,
		.bytes = request->__data_len,
		.kernel_flags = request->cmd_flags,
		.mark = request_mark(request),
		.bio = address_of(first),
	};

	origin->flags |= is_passthrough(issue.kernel_flags) ? IO_PASSTHROUGH : 0;
	return flight_begin(address_of(request), origin_key, &issue, origin);
}

/* An untouched request can still grow, or be merged into another, so it starts afresh. */
SEC("tp_btf/block_rq_requeue")
int krec_block_requeue(u64 *ctx)
{
	u64 address = address_of((void *)ctx[0]);
	struct flight *flight = request_flight((void *)ctx[0]);

	if (!flight)
		return 0;
	if (flight->begun) {
		flight->resumes = true;
		return 0;
	}
	struct origin *origin = origin_find(flight->origin);

	if (origin) {
		origin->issued = false;
		origin->flags |= IO_REQUEUED;
	}
	flight_end(address, flight, IO_WITHDRAWN);
	return 0;
}

/*
 * A request can complete in parts. One that needed flushes completes once more after them, with no
 * bytes, and that is all that an empty flush ever does.
 */
SEC("tp_btf/block_rq_complete")
int krec_block_complete(u64 *ctx)
{
	struct request *request = (void *)ctx[0];
	struct flight *flight = request_flight(request);
	u32 bytes = (u32)ctx[2];
	bool whole = bytes >= request->__data_len;

	if (!flight) {
		if (bytes && whole && !settings.scoped && BPF_CORE_READ(request, q, disk))
			io_done_record(0, IO_COMPLETED, (u8)ctx[1]);
		return 0;
	}
	flight->status = flight->status ?: (u8)ctx[1];
	if (whole)
		flight_end(address_of(request), flight, IO_COMPLETED);
	else if (bytes)
		flight->begun = true;
	return 0;
}

/* Each bio is queued once, so a passage that has seen that before is another bio's. */
GLOBAL_FUNCTION int queueing_note(u64 address)
{
	struct task_state *state = task_find(bpf_get_current_task());
	struct passage *passage = passage_at(address);

	if (state) {
		state->bios.queued_ns = bpf_ktime_get_ns();
		state->bios.has_waited = false;
	}
	if (passage && passage->end_sector)
		bpf_map_delete_elem(&block_passages, &address);
	else if (passage)
		passage->end_sector = bio_end_sector((void *)address);
	return 0;
}

/*
 * No tracepoint comes before io.max holds a bio back, but the kernel calls __blk_throtl_bio() only
 * where there is such a limit. The rest of a bio that was split comes here again.
 */
SEC("late_kprobe")
int krec_block_limit(struct pt_regs *ctx)
{
	struct bio *bio = (void *)REGS_FIRST_ARGUMENT(ctx);
	struct task_state *state = task_current();
	struct passage *passage = passage_at((u64)bio);

	if (!state)
		return 0;
	state->bios.has_waited = false;
	state->bios.queued_ns = 0;
	if (BPF_CORE_READ(bio, bi_flags) >> block_queued_bit & 1)
		return 0;
	if (!passage || passage->end_sector)
		passage = passage_begin((u64)bio);
	if (!passage)
		return 0;
	passage->submitter = bpf_get_current_task();
	passage->submitted_ns = bpf_ktime_get_ns();
	if (passage->upper || is_loop_worker())
		return 0;
	if (state->flags & TASK_KERNEL && !state->visible) {
		const struct device_state *disk =
			device_find(BPF_CORE_READ(bio, bi_bdev, bd_disk, part0, bd_dev));

		passage->is_unwanted = !disk || !disk->used;
	} else {
		passage->is_unwanted = !task_in_scope(state);
	}
	if (!passage->is_unwanted)
		origin_submit(ctx, bio, state, &passage->origin);
	return 0;
}

SEC("tp_btf/block_bio_queue")
int krec_block_bio(u64 *ctx)
{
	struct bio *bio = (void *)ctx[0];
	struct block_device *bdev = bio->bi_bdev;
	struct gendisk *disk = bdev->bd_disk;
	u64 pages = 0;

	queueing_note(address_of(bio));
	if (address_of(disk->queue->mq_ops))
		return 0;
	flight_evict(address_of(bio), flight_find(address_of(bio)));
	struct origin *origin = origin_draft(DRAFT_BIO);

	if (!origin || !origin_make(ctx, bio, bdev, origin))
		return 0;
	if (origin->page) {
		pages = (u64)BPF_CORE_READ(bio, bi_io_vec);
		origin->page = (u64)BPF_CORE_READ(bio, bi_io_vec, bv_page);
		origin_keep(pages, origin);
	}
	struct issue issue = {
		.sector = bio->bi_iter.bi_sector,
		.disk = address_of(disk),
		.device = disk->part0->bd_dev,
		.bytes = bio->bi_iter.bi_size,
		.kernel_flags = bio->bi_opf,
		.bio = address_of(bio),
	};

	origin->flags |= IO_BIO;
	origin->time_ns = 0;
	return flight_begin(address_of(bio), pages, &issue, origin);
}

SEC("tp_btf/block_bio_complete")
int krec_block_bio_complete(u64 *ctx)
{
	struct bio *bio = (void *)ctx[1];
	struct flight *flight = flight_find(address_of(bio));

	if (!flight)
		return 0;
	origin_forget(flight->origin);
	flight->status = bio->bi_status;
	flight_end(address_of(bio), flight, IO_COMPLETED);
	return 0;
}

static __always_inline int layer_note(u32 upper, const struct block_device *lower)
{
	/* A partition is remapped too, onto its own disk. */
	struct device_state *device = upper == lower->bd_dev ? NULL : device_claim(lower->bd_dev);

	if (device && (device->upper != upper || device->holder != address_of(lower->bd_holder))) {
		device->upper = upper;
		device->holder = address_of(lower->bd_holder);
	}
	return 0;
}

SEC("tp_btf/block_bio_remap")
int krec_block_bio_remap(u64 *ctx)
{
	struct bio *bio = (void *)ctx[0];
	const struct block_device *lower = bio->bi_bdev;
	const u32 upper = (u32)ctx[1];
	const u64 sector = ctx[2];
	struct passage *passage = upper == lower->bd_dev ? NULL : passage_begin(address_of(bio));

	if (passage) {
		passage->upper = upper;
		passage->upper_sector = sector + 1;
	}
	return layer_note(upper, lower);
}

SEC("tp_btf/block_rq_remap")
int krec_block_request_remap(u64 *ctx)
{
	return layer_note((u32)ctx[1], ((struct request *)ctx[0])->q->disk->part0);
}

/* Only for a scope, which can use a disk without ever submitting to it. */
SEC("?tp_btf/writeback_mark_inode_dirty")
int krec_block_dirtied(u64 *ctx)
{
	struct inode___io *inode = (void *)address_of((void *)ctx[0]);

	if (!task_in_scope(task_find(bpf_get_current_task())))
		return 0;
	struct block_device *bdev = BPF_CORE_READ(inode, i_sb, s_bdev);

	/* Only the inode that caches a device has a size; that of its node in /dev has none. */
	if (INODE_TYPE(BPF_CORE_READ(inode, i_mode)) == INODE_BLOCK_DEVICE &&
	    BPF_CORE_READ(inode, i_size))
		bdev = (void *)inode - bpf_core_field_offset(struct bdev_inode___io, vfs_inode);
	struct device_state *disk =
		bdev ? device_claim(BPF_CORE_READ(bdev, bd_disk, part0, bd_dev)) : NULL;

	if (disk)
		disk->used = true;
	return 0;
}
