// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who asked for I/O. Whoever runs when a request is issued is often a worker or a bystander, so the
 * submitter is noted when a bio gets its request, which is after any split and on its own stack.
 */
#pragma once

#include "bpf/lib/stack.h"
#include "bpf/sources/block_devices.h"
#include "bpf/sources/block_files.h"

/* Only a loop device's worker has both PF_MEMALLOC_NOIO and PF_LOCAL_THROTTLE. */
#define PF_LOOP_WORKER 0x180000

struct origin {
	u64 submission; /* the key of its `io_submit`, or 0 */
	u64 time_ns;
	u64 sector, page; /* the bio's first: these tell it from a later one at its address */
	u32 task, disk, partition;
	u32 flags; /* enum io_flag */
	bool issued;
	/* Only under a filter. */
	struct filter_task filtered;
	u64 partition_name;
};

/*
 * By the address of a bio; of a request that has no bio of its own; or of the pages of a bio on a
 * device without requests, which the clones that it passes down share. Merges leave entries behind
 * that no event cleans up, so the oldest give way. The recorder sizes it.
 */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, u64);
	__type(value, struct origin);
} block_origins SEC(".maps");

static __always_inline struct origin *origin_find(u64 address)
{
	return bpf_map_lookup_elem(&block_origins, &address);
}

static __always_inline void origin_forget(u64 address)
{
	if (origin_find(address))
		bpf_map_delete_elem(&block_origins, &address);
}

static __always_inline void origin_keep(u64 address, const struct origin *origin)
{
	struct origin *known = origin_find(address);

	if (known)
		*known = *origin;
	else if (bpf_map_update_elem(&block_origins, &address, origin, BPF_ANY))
		count_skipped(SOURCE_block);
}

static __always_inline bool disk_used_by_scope(const struct block_device *bdev)
{
	struct device_state *disk = device_find(bdev->bd_disk->part0->bd_dev);

	return disk && disk->used;
}

/* A scope takes in kernel threads on its disks, for the journal does most of an fsync. */
static __always_inline bool submitter_wanted(const struct task_state *state,
					     const struct block_device *bdev)
{
	if (state->visible)
		return task_in_scope(state);
	return state->flags & TASK_KERNEL && !(state->membership & MEMBER_EXCLUDED) &&
	       cpu_in_scope(bpf_get_smp_processor_id()) && disk_used_by_scope(bdev);
}

static __always_inline void origin_own(struct origin *origin, struct task_state *state)
{
	origin->task = task_key(state);
	if (FILTER_ON)
		origin->filtered = state->filtered;
}

static __always_inline void origin_place(struct origin *origin, const struct block_device *bdev)
{
	origin->disk = bdev->bd_disk->part0->bd_dev;
	if (bdev->bd_dev == origin->disk)
		return;
	origin->partition = bdev->bd_dev;
	if (FILTER_ON)
		origin->partition_name = (u64)device_name(bdev);
}

/* Records the stack and the file, and gives @origin their key and its time. */
static __always_inline void submission_record(void *ctx, struct bio *bio, struct task_state *state,
					      struct origin *origin)
{
	struct bio_file file = { 0 };
	struct record record;

	bio_file_find(&file, address_of(bio), origin->page,
		      (bio->bi_opf & REQ_OP_MASK) == REQ_OP(WRITE));
	origin->flags |= file.writeback ? IO_WRITEBACK : 0;
	if (!state->visible)
		file.inode = file.dentry = 0;
	if (file.inode && !file.dentry)
		inode_locate(&file);
	struct event_io_submit *event = RECORD_OPEN(&record, block, io_submit, origin->task,
						    STACK_ROOM_BYTES + PATH_ROOM_BYTES);

	if (!event) {
		origin->time_ns = bpf_ktime_get_ns();
		return;
	}
	origin->time_ns = event->head.time_ns;
	event->submission = origin->submission = ring_new_key(record.ring);
	struct inode___io *inode = (void *)file.inode;

	if (inode) {
		event->filesystem = BPF_CORE_READ(inode, i_sb, s_dev);
		event->inode = BPF_CORE_READ(inode, i_ino);
	}
	event->stack = record_add_stack(&record, ctx, state, 0);
	event->path = record_add_path(&record, (void *)file.dentry, (void *)file.mount);
	record_close(&record);
}

/*
 * The origin of the bio above, if @bio is a clone of one: it then has no pages of its own. Bios
 * that only share a buffer, as io_uring's do, count their pages or go to the same disk.
 */
static __always_inline struct origin *origin_above(const struct bio *bio, u32 disk)
{
	if (bio->bi_max_vecs || bio->bi_vcnt)
		return NULL;
	struct bio_vec *pages = BPF_CORE_READ(bio, bi_io_vec);
	struct origin *above = origin_find((u64)pages);

	return above && above->disk != disk && above->page == (u64)BPF_CORE_READ(pages, bv_page)
		       ? above
		       : NULL;
}

/* Fills in @origin, which is zeroed, for a bio that is being submitted. False if out of scope. */
static __always_inline bool origin_make(void *ctx, struct bio *bio, struct block_device *bdev,
					struct origin *origin)
{
	struct origin *above = origin_above(bio, bdev->bd_disk->part0->bd_dev);
	struct task_state *state = task_current();

	if (!state || (!above && !submitter_wanted(state, bdev)))
		return false;
	origin->flags = device_use(bdev, above || state->visible);
	origin->sector = bio->bi_iter.bi_sector;
	origin_place(origin, bdev);
	if (above) {
		origin->submission = above->submission;
		origin->task = above->task;
		if (FILTER_ON)
			origin->filtered = above->filtered;
		origin->flags |= IO_STACKED | (above->flags & IO_WRITEBACK);
		origin->time_ns = bpf_ktime_get_ns();
		return true;
	}
	if ((bpf_get_current_task_btf()->flags & PF_LOOP_WORKER) == PF_LOOP_WORKER)
		origin->flags |= IO_STACKED;
	origin_own(origin, state);
	origin->page = (u64)bio_first_page(bio);
	submission_record(ctx, bio, state, origin);
	return true;
}

/* A flush request has no bio. It belongs to the first of the requests that are waiting for it. */
static __always_inline struct origin *flush_origin(const struct request *flush)
{
	struct blk_flush_queue *queue = BPF_CORE_READ(flush, mq_hctx, fq);
	u64 running = BPF_CORE_READ_BITFIELD_PROBED(queue, flush_running_idx);
	void *list = (void *)queue + bpf_core_field_offset(struct blk_flush_queue, flush_queue) +
		     running * bpf_core_type_size(struct list_head___io);
	void *node = (void *)kernel_word(list);
	struct request *first = node - bpf_core_field_offset(struct request, queuelist);

	if (bpf_core_field_exists(((struct request___flush_list *)0)->flush.list))
		first = node - bpf_core_field_offset(struct request___flush_list, flush.list);
	return node == list ? NULL : origin_find((u64)BPF_CORE_READ(first, biotail));
}

struct origin_search {
	u64 bio; /* the next to try; in the end, the one that was found */
	bool found;
};

static long origin_search_step(u32 index __attribute__((unused)), struct origin_search *search)
{
	struct origin *origin = origin_find(search->bio);
	struct bio *bio = (void *)search->bio;

	search->found = origin && !origin->issued &&
			origin->sector == BPF_CORE_READ(bio, bi_iter.bi_sector);
	if (!search->found)
		search->bio = (u64)BPF_CORE_READ(bio, bi_next);
	return search->found || !search->bio;
}

#define REQUEST_MAX_BIOS 1024

/* The bio for which the request was made is its first, unless others were merged in front. */
static __always_inline u64 request_origin_bio(const struct bio *first)
{
	struct origin_search search = { .bio = address_of(first) };

	bpf_loop(REQUEST_MAX_BIOS, origin_search_step, &search, 0);
	return search.found ? search.bio : 0;
}
