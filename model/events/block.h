// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `block`. Devices are numbered as in the kernel, and sectors count 512 bytes. */
#pragma once

#define DEVICE_MINOR_BITS 20
#define DEVICE_MAJOR(device) ((device) >> DEVICE_MINOR_BITS)
#define DEVICE_MINOR(device) ((device) & ((1U << DEVICE_MINOR_BITS) - 1))
#define DEVICE_NUMBER(major, minor) ((u64)(major) << DEVICE_MINOR_BITS | (minor))
#define SECTOR_BYTES 512
#define LOOP_MAJOR 7

/*
 * A disk, or a partition of `disk` that starts at `start_sector`. It comes before its first use,
 * and again when it changes. The sizes in bytes are the whole disk's. A position on the disk is
 * aligned when it is `alignment_bytes` past a multiple of the block.
 */
#define FIELDS_DEVICE(FIELD) \
	FIELD(UINT, device, PUBLIC) \
	FIELD(UINT, disk, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(UINT, start_sector, PUBLIC) \
	FIELD(UINT, sectors, PUBLIC) \
	FIELD(UINT, logical_bytes, PUBLIC) \
	FIELD(UINT, physical_bytes, PUBLIC) \
	FIELD(UINT, minimum_bytes, PUBLIC) \
	FIELD(UINT, optimal_bytes, PUBLIC) \
	FIELD(UINT, alignment_bytes, PUBLIC)

/* A mapped device's own name, such as "vg-root"; or a loop device's file, and where in it that
 * starts. */
#define FIELDS_DEVICE_LABEL(FIELD) \
	FIELD(UINT, device, PUBLIC) \
	FIELD(TEXT, label, PRIVATE) \
	FIELD(TEXT, file, PRIVATE) \
	FIELD(UINT, start_sector, PUBLIC)

/*
 * The disk `device` keeps its data on `lower`, which is a disk or a partition. For md, that data
 * begins at `start_sector`.
 */
#define FIELDS_DEVICE_LAYER(FIELD) \
	FIELD(UINT, device, PUBLIC) \
	FIELD(UINT, lower, PUBLIC) \
	FIELD(UINT, start_sector, PUBLIC)

/* The values of these three are part of the file format. */
enum io_op {
	IO_READ,
	IO_WRITE,
	IO_FLUSH,
	IO_DISCARD,
	IO_ZEROES,
	IO_OTHER,
	IO_OP_COUNT,
};

enum io_flag {
	IO_SYNC = 1 << 0,
	IO_META = 1 << 1,
	IO_FUA = 1 << 2,
	IO_PREFLUSH = 1 << 3,
	IO_READAHEAD = 1 << 4,
	IO_BACKGROUND = 1 << 5,
	IO_POLLED = 1 << 6,
	IO_SWAP = 1 << 7,
	IO_WRITEBACK = 1 << 8, /* it writes dirty pages of the page cache */
	IO_PASSTHROUGH = 1 << 9, /* a command in the drive's own language, which has no sector */
	IO_REQUEUED = 1 << 10, /* the driver has handed it back before */
	IO_STACKED = 1 << 11, /* a device that lies on this one passed it down */
	IO_BIO = 1 << 12, /* the device has no requests, so this is a bio and has no delay */
	IO_DELAY_UNKNOWN = 1 << 13,
	IO_INTERNAL = 1 << 14, /* the device above made it for itself, as for its metadata */
	IO_THROTTLED = 1 << 15, /* a cgroup's limit held it back; `throttled_ns` is 0 if that was
				   not timed */
	IO_HOLDS_KNOWN = 1 << 16, /* the recorder measures `throttled_ns` and `tag_wait_ns` */
};

enum io_outcome {
	IO_COMPLETED,
	IO_WITHDRAWN, /* the driver handed it back untouched; it is issued again under a new key */
	IO_UNSEEN, /* it completed at some earlier time, which was not recorded */
};

/*
 * For a request that a kernel thread makes on behalf of others: the cgroup that it is charged to,
 * and for write-back the thread that dirtied the pages, which may have ended long ago.
 */
#define FIELDS_IO_OWNER(FIELD) \
	FIELD(TEXT, cgroup, PRIVATE) \
	FIELD(TEXT, dirtier, PUBLIC) \
	FIELD(UINT, dirtier_process, PUBLIC) \
	FIELD(UINT, dirtier_pid, PUBLIC) \
	FIELD(UINT, dirtier_tid, PUBLIC)

/* Only in the rings: the recorder moves the path, the stack and the owner into the `io_issue`
 * events. */
#define FIELDS_IO_SUBMIT(FIELD) \
	FIELD(UINT, submission, PUBLIC) \
	FIELD(UINT, filesystem, PUBLIC) \
	FIELD(UINT, inode, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(STACK, stack, PUBLIC) \
	FIELDS_IO_OWNER(FIELD)

/*
 * The event's task is the submitter, or 0 if that was not seen. `request` is a key that the capture
 * never reuses. `submission` is one that requests share if they serve the same bio, as a write and
 * its flushes do, or 0. `partition` is 0 where the whole disk was addressed. `delay_ns` is the time
 * since the request was made. Before that came `tag_wait_ns`, and before that `throttled_ns`.
 * `upper` is the disk that passed it down, and `above` the key of the request there; or 0.
 */
#define FIELDS_IO_ISSUE(FIELD) \
	FIELD(UINT, request, PUBLIC) \
	FIELD(UINT, submission, PUBLIC) \
	FIELD(UINT, device, PUBLIC) \
	FIELD(UINT, partition, PUBLIC) \
	FIELD(UINT, op, PUBLIC) \
	FIELD(UINT, flags, PUBLIC) \
	FIELD(UINT, sector, PUBLIC) \
	FIELD(UINT, bytes, PUBLIC) \
	FIELD(UINT, delay_ns, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(STACK, stack, PUBLIC) \
	FIELD(UINT, throttled_ns, PUBLIC) \
	FIELD(UINT, tag_wait_ns, PUBLIC) \
	FIELD(UINT, upper, PUBLIC) \
	FIELD(UINT, above, PUBLIC) \
	FIELDS_IO_OWNER(FIELD)

/* In the rings, `above` is one more than a sector of `upper`; and `upper` may be this. */
#define ANY_LOOP_DEVICE 0xffffffffU

/* The request, which has just been issued, moves data for the `operation` of a `file_submit`. */
#define FIELDS_IO_SERVES(FIELD) \
	FIELD(UINT, request, PUBLIC) \
	FIELD(UINT, operation, PUBLIC)

/* `request` is 0 for a completion whose issue was not seen. `error` is an errno. */
#define FIELDS_IO_DONE(FIELD) \
	FIELD(UINT, request, PUBLIC) FIELD(UINT, outcome, PUBLIC) FIELD(UINT, error, PUBLIC)

/*
 * A write without data that only asks for a flush. /proc/diskstats counts it as a write, but it is
 * never issued: one flush request serves all of these that are waiting.
 */
#define FIELDS_IO_EMPTY_FLUSH(FIELD) FIELD(UINT, device, PUBLIC)

#define EVENTS_BLOCK(EVENT) \
	EVENT(device, FIELDS_DEVICE, SETS(device, 1)) \
	EVENT(device_label, FIELDS_DEVICE_LABEL, SETS(device_label, 1)) \
	EVENT(device_layer, FIELDS_DEVICE_LAYER, SETS(device_layer, 2)) \
	EVENT(io_submit, FIELDS_IO_SUBMIT, STATELESS) \
	EVENT(io_issue, FIELDS_IO_ISSUE, SETS(request, 1)) \
	EVENT(io_serves, FIELDS_IO_SERVES, STATELESS) \
	EVENT(io_done, FIELDS_IO_DONE, ENDS(request, 1)) \
	EVENT(io_empty_flush, FIELDS_IO_EMPTY_FLUSH, STATELESS)
