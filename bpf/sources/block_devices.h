// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes each disk and partition when it is first used, so that new ones need no polling. */
#pragma once

#include "bpf/lib/ring.h"
#include "bpf/sources/block_kernel.h"
#include "bpf/wire/block.h"

#define DEVICES_MAX 16384

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, DEVICES_MAX);
	__type(key, u32);
	__type(value, struct device_state);
} block_devices SEC(".maps");

static __always_inline struct device_state *device_find(u32 number)
{
	return bpf_map_lookup_elem(&block_devices, &number);
}

static __always_inline struct device_state *device_claim(u32 number)
{
	struct device_state *device = device_find(number), blank;

	if (device)
		return device;
	__builtin_memset(&blank, 0, sizeof(blank));
	bpf_map_update_elem(&block_devices, &number, &blank, BPF_NOEXIST);
	return device_find(number);
}

static __always_inline const char *device_name(const struct block_device *bdev)
{
	return BPF_CORE_READ((const struct block_device___named *)bdev, bd_device.kobj.name);
}

/* Changes when the number is given to another device, or the geometry changes. */
static __always_inline u64 device_shape(const struct block_device *bdev)
{
	const struct gendisk *disk = bdev->bd_disk;
	const struct request_queue *queue = disk->queue;
	const u64 parts[] = { disk->diskseq,
			      bdev->bd_start_sect,
			      bdev->bd_nr_sectors,
			      queue->limits.logical_block_size,
			      queue->limits.physical_block_size,
			      queue->limits.alignment_offset };
	u64 shape = 1;

#pragma unroll
	for (unsigned i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
		shape = (shape + parts[i]) * 0x9e3779b97f4a7c15ULL;
	return shape;
}

/* Returns whether it was recorded. */
GLOBAL_FUNCTION int device_describe(u64 address)
{
	struct block_device *bdev = (void *)address;
	struct request_queue *queue = BPF_CORE_READ(bdev, bd_disk, queue);
	struct record record;
	struct event_device *event = RECORD_OPEN(&record, block, device, 0, 2 * DISK_NAME_BYTES);

	if (!event)
		return false;
	int alignment_bytes = BPF_CORE_READ(queue, limits.alignment_offset);

	event->device = BPF_CORE_READ(bdev, bd_dev);
	event->disk = BPF_CORE_READ(bdev, bd_disk, part0, bd_dev);
	event->start_sector = BPF_CORE_READ(bdev, bd_start_sect);
	event->sectors = BPF_CORE_READ(bdev, bd_nr_sectors);
	event->logical_bytes = BPF_CORE_READ(queue, limits.logical_block_size);
	event->physical_bytes = BPF_CORE_READ(queue, limits.physical_block_size);
	event->minimum_bytes = BPF_CORE_READ(queue, limits.io_min);
	event->optimal_bytes = BPF_CORE_READ(queue, limits.io_opt);
	event->alignment_bytes = alignment_bytes < 0 ? 0 : alignment_bytes;
	event->name = record_add_string(&record, device_name(bdev), 2 * DISK_NAME_BYTES);
	record_close(&record);
	return true;
}

/* The state of a device that the capture is about to name. */
static __always_inline struct device_state *device_meet(struct block_device *bdev)
{
	struct device_state *device = device_claim(bdev->bd_dev);
	u64 shape = device_shape(bdev);

	if (device && device->described != shape && device_describe(address_of(bdev)))
		device->described = shape;
	return device;
}

static __always_inline void device_link(struct device_state *device, u32 number)
{
	struct record record;
	struct event_device_layer *event = RECORD_OPEN(&record, block, device_layer, 0, 0);

	if (!event)
		return;
	event->device = device->linked = device->upper;
	event->lower = number;
	record_close(&record);
}

/* A device that lies on another claims it, so until it lets go, all I/O there is its own. */
static __always_inline bool device_is_covered(const struct device_state *device,
					      const struct block_device *bdev)
{
	return device && device->upper && device->holder == address_of(bdev->bd_holder);
}

/* Describes @bdev and its disk. Returns IO_STACKED if its I/O comes from a device above. */
static __always_inline u32 device_use(struct block_device *bdev, bool by_scope)
{
	struct block_device *whole = bdev->bd_disk->part0;
	struct device_state *device = device_meet(whole);

	if (device && by_scope && !device->used)
		device->used = true;
	if (whole->bd_dev != bdev->bd_dev)
		device = device_meet(bdev);
	if (!device_is_covered(device, bdev))
		return 0;
	if (device->linked != device->upper)
		device_link(device, bdev->bd_dev);
	return IO_STACKED;
}

/* The disk for which a kernel thread uses the device at @address, or 0. LVM's RAID traces nothing
 * that it passes down. */
GLOBAL_FUNCTION u32 device_upper(u64 address)
{
	struct block_device *bdev = (void *)address;
	const struct device_state *device = device_find(BPF_CORE_READ(bdev, bd_dev));
	const u64 holder = (u64)BPF_CORE_READ(bdev, bd_holder);

	if (!device || !holder)
		return 0;
	return device->upper && device->holder == holder ? device->upper : device->listed_upper;
}
