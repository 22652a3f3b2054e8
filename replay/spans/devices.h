// SPDX-License-Identifier: GPL-2.0-or-later
/* The block devices of a recorded machine. */
#pragma once

#include "base/vec.h"
#include "model/events.h"
#include "replay/spans/value.h"

/* A disk or a partition. If its geometry changes it becomes another, and this one stays valid. */
struct device {
	u64 number, disk_number;
	struct text *name;
	struct text *label, *file; /* a mapped device's name; a loop device's file */
	u64 start_sector, sectors;
	u64 logical_bytes, physical_bytes; /* 0 if the capture's description was lost */
	u64 minimum_bytes, optimal_bytes, alignment_bytes;
	/* What a replay has seen of it, whatever the filter. */
	u64 empty_flushes;
	u64 next_sector[2]; /* after the last read, and the last write */
	bool used;
};

struct layer {
	u64 upper, lower;
};

/* All zeros is an empty one. */
struct devices {
	VEC(struct device *) all;
	struct map current; /* by number */
	struct map shapes; /* by a hash of the description */
	VEC(struct layer) layers;
	VEC(struct device *) loops; /* those with a `file` */
	size_t used_count; /* of the disks that have had requests */
};

void devices_describe(struct devices *devices, const struct event_device *description);
void devices_label(struct devices *devices, const struct event_device_label *label);
void devices_stack(struct devices *devices, struct layer layer);
void devices_release(struct devices *devices);

/* NULL if it is not known. */
static inline struct device *devices_find(const struct devices *devices, u64 number)
{
	return map_get(&devices->current, number);
}

/* One that was never described is named by its number. NULL only once there are too many. */
struct device *devices_get(struct devices *devices, struct names *pool, u64 number);

/* Whether @path is the file behind a loop device that has had requests. */
bool devices_is_backing_file(const struct devices *devices, const struct text *path);

/* The names of the devices that @disk lies on, with ", " between them. The caller frees it. */
char *devices_beneath(const struct devices *devices, const struct device *disk);

static inline bool device_is_partition(const struct device *device)
{
	return device->number != device->disk_number;
}

struct device_number {
	char text[48];
};

/* "8:0" */
struct device_number device_number_format(u64 number);
