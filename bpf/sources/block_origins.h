// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who asked for I/O. Whoever runs when a request is issued is often a worker or a bystander, so the
 * submitter is noted when a bio gets its request, which is after any split and on its own stack.
 */
#pragma once

#include "bpf/lib/open_file.h"
#include "bpf/lib/stack.h"
#include "bpf/sources/block_devices.h"
#include "bpf/sources/block_files.h"
#include "bpf/sources/block_owners.h"

/* Only a loop device's worker has both PF_MEMALLOC_NOIO and PF_LOCAL_THROTTLE. */
#define PF_LOOP_WORKER 0x180000

struct origin {
	u64 submission; /* the key of its `io_submit`, or 0 */
	u64 time_ns;
	u64 sector, page; /* the bio's first: these tell it from a later one at its address */
	u64 upper_sector; /* plus one, or 0 */
	u64 throttled_ns, tag_wait_ns;
	u64 operation; /* of io_uring, where the bio itself does not lead to it; or 0 */
	u32 task, disk, partition, upper;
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

/* What happened to a bio before it was queued: a device passed it down, or io.max could hold it. */
struct passage {
	u64 end_sector; /* 0 until it is queued; then it tells the bio from a later one at its
			   address */
	u64 upper_sector; /* plus one */
	u64 submitter, submitted_ns; /* a task's address; both are 0 unless it came to a limit */
	u32 upper;
	bool is_unwanted;
	struct origin origin; /* if it has a submitter and no upper */
};

/* By the address of the bio. The recorder sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, u64);
	__type(value, struct passage);
} block_passages SEC(".maps");

const struct passage blank_passage;

/* Whether the scope has used a loop device. */
bool block_loop_is_used;

static __always_inline struct passage *passage_at(u64 address)
{
	return bpf_map_lookup_elem(&block_passages, &address);
}

static __always_inline struct passage *passage_begin(u64 address)
{
	struct passage *passage = passage_at(address);

	if (!passage) {
		bpf_map_update_elem(&block_passages, &address, &blank_passage, BPF_ANY);
		return passage_at(address);
	}
	__builtin_memset(passage, 0, sizeof(*passage));
	return passage;
}

/* Splitting leaves it as it is for the rest. It is never 0. */
static __always_inline u64 bio_end_sector(const struct bio *bio)
{
	return BPF_CORE_READ(bio, bi_iter.bi_sector) +
	       BPF_CORE_READ(bio, bi_iter.bi_size) / SECTOR_BYTES + 1;
}

/* The address of the bio whose passage holds for the one at @address, or 0. */
GLOBAL_FUNCTION u64 passage_locate(u64 address)
{
	struct bio *bio = (void *)address;
	const struct passage *passage = passage_at(address);

	if (passage && passage->end_sector == bio_end_sector(bio))
		return address;
	bio = bio_unsplit(bio);
	passage = (u64)bio == address ? NULL : passage_at((u64)bio);
	return passage && passage->end_sector == bio_end_sector(bio) ? (u64)bio : 0;
}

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
					     const struct block_device *bdev, u32 upper)
{
	if (state->visible)
		return task_in_scope(state);
	if (!(state->flags & TASK_KERNEL) || state->membership & MEMBER_EXCLUDED ||
	    !cpu_in_scope(bpf_get_smp_processor_id()))
		return false;
	if (upper == ANY_LOOP_DEVICE && block_loop_is_used)
		return true;

	const struct device_state *above = upper ? device_find(upper) : NULL;

	return (above && above->used) || disk_used_by_scope(bdev);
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

struct cgroup_room {
	char bytes[CGROUP_ROOM_BYTES];
};

GLOBAL_FUNCTION int cgroup_write(struct cgroup_room *out, u64 node)
{
	return out ? (int)cgroup_path_write(out->bytes, (void *)node) : 0;
}

static __always_inline void dirtier_add(struct record *record, struct event_io_submit *event,
					const struct dirtier *dirtier)
{
	event->dirtier_process = dirtier->process;
	event->dirtier_pid = dirtier->pid;
	event->dirtier_tid = dirtier->tid;
	bpf_probe_read_kernel(record_end(record), COMM_BYTES, dirtier->comm);
	event->dirtier = record_added(record, WIRE_STRING, COMM_BYTES);
}

/* The dirtier of what a kernel thread writes back, or NULL. Metadata shares its pages among all. */
static __always_inline const struct dirtier *
dirtier_of(const struct bio *bio, const struct task_state *state, const struct bio_file *file)
{
	return file->writeback && state->flags & TASK_KERNEL &&
			       !REQ_FLAG(BPF_CORE_READ(bio, bi_opf), META)
		       ? dirtier_find(file->mapping, file->offset)
		       : NULL;
}

/* Finds the file of a bio that the current task submits, and whose it is. Returns its cgroup, or 0.
 */
GLOBAL_FUNCTION u64 submission_study(struct bio_file *file, struct origin *origin, u64 address,
				     const struct task_state *state)
{
	struct bio *bio = (void *)address;

	if (!file || !origin || !state)
		return 0;
	bio_file_find(file, address, origin->page,
		      (BPF_CORE_READ(bio, bi_opf) & REQ_OP_MASK) == REQ_OP(WRITE));
	origin->flags |= file->writeback ? IO_WRITEBACK : 0;
	if (file->mapping || file->inode) {
		origin->flags &= ~IO_INTERNAL;
		if (origin->upper == ANY_LOOP_DEVICE)
			origin->upper_sector = file->offset / SECTOR_BYTES + 1;
	}
	if (SOURCE_ON(files) && file->mapping && state->bios.inode == file->inode)
		origin->operation = state->bios.operation;

	const struct dirtier *dirtier = dirtier_of(bio, state, file);

	file->has_dirtier = dirtier;
	if (FILTER_ON && dirtier)
		origin->filtered = dirtier->filtered;
	if (!state->visible && !dirtier)
		file->inode = file->dentry = 0;
	if (file->inode && !file->dentry)
		inode_locate(file);
	return state->flags & TASK_KERNEL && (dirtier || !settings.scoped)
		       ? bio_cgroup(address, file->writeback ? file->mapping : 0)
		       : 0;
}

/* Records the stack and the file, and gives @origin their key and its time. */
static __always_inline void submission_record(void *ctx, struct bio *bio, struct task_state *state,
					      struct origin *origin)
{
	struct bio_file file = { 0 };
	const u64 cgroup = submission_study(&file, origin, address_of(bio), state);
	struct record record;
	struct event_io_submit *event =
		RECORD_OPEN(&record, block, io_submit, origin->task,
			    STACK_ROOM_BYTES + PATH_ROOM_BYTES + CGROUP_ROOM_BYTES + COMM_BYTES);

	if (!event) {
		origin->time_ns = bpf_ktime_get_ns();
		return;
	}
	origin->time_ns = event->head.time_ns;
	event->submission = origin->submission = ring_new_key(record.ring);

	struct inode___io *inode = (void *)file.inode;

	event->filesystem = BPF_CORE_READ(inode, i_sb, s_dev);
	event->inode = BPF_CORE_READ(inode, i_ino);
	event->stack = record_add_stack(&record, ctx, state, 0);
	event->path = record_add_path(&record, (void *)file.dentry, (void *)file.mount);

	const struct dirtier *dirtier =
		file.has_dirtier ? dirtier_find(file.mapping, file.offset) : NULL;

	if (dirtier)
		dirtier_add(&record, event, dirtier);
	if (cgroup)
		event->cgroup =
			record_add_written(&record, cgroup_write(record_end(&record), cgroup));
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

/* Makes the current task the submitter. */
static __always_inline void origin_submit(void *ctx, struct bio *bio, struct task_state *state,
					  struct origin *origin)
{
	origin_own(origin, state);
	origin->page = (u64)bio_first_page(bio);
	submission_record(ctx, bio, state, origin);
}

static __always_inline bool is_loop_worker(void)
{
	return (bpf_get_current_task_btf()->flags & PF_LOOP_WORKER) == PF_LOOP_WORKER;
}

/* Says which device passed the bio down. It is that device's own if a kernel thread merely submits
 * it. */
GLOBAL_FUNCTION int origin_stack(struct origin *origin, u64 passage_address, int by_kernel,
				 u64 bdev)
{
	const struct passage *passage = passage_at(passage_address);

	if (!origin)
		return 0;
	if (passage && passage->upper) {
		origin->upper = passage->upper;
		origin->upper_sector = passage->upper_sector;
	} else if (is_loop_worker()) {
		origin->upper = ANY_LOOP_DEVICE;
	} else if (by_kernel) {
		origin->upper = device_upper(bdev);
		origin->flags |= origin->upper ? IO_INTERNAL : 0;
	}
	origin->flags |= origin->upper ? IO_STACKED : 0;
	return 0;
}

/* A bio that is held back is queued by a worker. Then, only a lack of requests can put that to
 * sleep. */
GLOBAL_FUNCTION int origin_time(struct origin *origin, u64 passage_address)
{
	const struct passage *passage = passage_at(passage_address);
	const struct task_state *state = task_current_as_known();

	if (!origin || !state)
		return 0;
	const u64 now_ns = origin->time_ns,
		  queued_ns = state->bios.has_waited ? state->bios.queued_ns : now_ns;

	origin->flags |= IO_HOLDS_KNOWN;
	origin->tag_wait_ns = now_ns - queued_ns;
	if (passage && passage->submitter && passage->submitter != bpf_get_current_task() &&
	    passage->submitted_ns < queued_ns) {
		origin->throttled_ns = queued_ns - passage->submitted_ns;
		origin->flags |= IO_THROTTLED;
	}
	return 0;
}

/* Fills in @origin, which is zeroed, for a bio that is being submitted. False if out of scope. */
static __always_inline bool origin_make(void *ctx, struct bio *bio, struct block_device *bdev,
					struct origin *origin)
{
	const struct origin *above = origin_above(bio, bdev->bd_disk->part0->bd_dev);
	const u64 passed = passage_locate(address_of(bio));
	const struct passage *passage = passage_at(passed);
	struct task_state *state = task_current();

	if (!state || (passage && passage->is_unwanted))
		return false;
	if (passage && passage->origin.task) {
		*origin = passage->origin;
		origin->time_ns = bpf_ktime_get_ns();
	} else if (above) {
		origin_stack(origin, passed, state->flags & TASK_KERNEL, address_of(bdev));
		origin->submission = above->submission;
		origin->task = above->task;
		if (FILTER_ON)
			origin->filtered = above->filtered;
		origin->upper = origin->upper_sector ? origin->upper : device_upper(address_of(bdev)) ?: above->disk;
		origin->flags = IO_STACKED | (above->flags & IO_WRITEBACK);
		origin->time_ns = bpf_ktime_get_ns();
	} else {
		origin_stack(origin, passed, state->flags & TASK_KERNEL, address_of(bdev));
		if (!submitter_wanted(state, bdev, origin->upper))
			return false;
		origin_submit(ctx, bio, state, origin);
	}
	origin->flags |= device_use(bdev, origin->upper || passage || state->visible);
	origin->sector = bio->bi_iter.bi_sector;
	origin_place(origin, bdev);
	origin_time(origin, passed);
	if (settings.scoped && DEVICE_MAJOR(origin->disk) == LOOP_MAJOR)
		block_loop_is_used = true;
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
