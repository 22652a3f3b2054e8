// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `block`. Devices are numbered as in the kernel, and sectors count 512 bytes. */
#pragma once

#define DEVICE_MAJOR(device) ((device) >> 20)
#define DEVICE_MINOR(device) ((device)&0xfffff)

/* A disk, or a partition of `disk` that starts at `start_sector`. It comes before its first use. */
#define FIELDS_DEVICE(FIELD) \
	FIELD(UINT, device, PUBLIC) \
	FIELD(UINT, disk, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(UINT, start_sector, PUBLIC) \
	FIELD(UINT, logical_bytes, PUBLIC) \
	FIELD(UINT, physical_bytes, PUBLIC)

enum io_op {
	IO_READ,
	IO_WRITE,
	IO_FLUSH,
	IO_DISCARD,
	IO_ZEROES,
	IO_OTHER,
};

/* The event's task is the submitter. `request` is a key that the capture never reuses. */
#define FIELDS_IO_ISSUE(FIELD) \
	FIELD(UINT, request, PUBLIC) \
	FIELD(UINT, device, PUBLIC) \
	FIELD(UINT, partition, PUBLIC) \
	FIELD(UINT, op, PUBLIC) \
	FIELD(UINT, sector, PUBLIC) \
	FIELD(UINT, bytes, PUBLIC) \
	FIELD(UINT, delay_ns, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(STACK, stack, PUBLIC)

#define FIELDS_IO_DONE(FIELD) FIELD(UINT, request, PUBLIC) FIELD(UINT, error, PUBLIC)

#define EVENTS_BLOCK(EVENT) \
	EVENT(device, FIELDS_DEVICE, SETS(device, 1)) \
	EVENT(io_issue, FIELDS_IO_ISSUE, SETS(request, 1)) \
	EVENT(io_done, FIELDS_IO_DONE, ENDS(request, 1))
