// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/devices.h"

#include <inttypes.h>

#include "base/buffer.h"

/* Bounds for a file that describes devices without end. */
#define DEVICES_MAX 65536
#define LAYERS_MAX 16384
#define LOOPS_MAX 1024

struct device_number device_number_format(u64 number)
{
	struct device_number out;

	snprintf(out.text, sizeof(out.text), "%" PRIu64 ":%" PRIu64, DEVICE_MAJOR(number),
		 DEVICE_MINOR(number));
	return out;
}

static u64 shape_of(const struct event_device *device)
{
	const u64 parts[] = { device->device,	       device->disk,
			      device->name->name.hash, device->start_sector,
			      device->sectors,	       device->logical_bytes,
			      device->minimum_bytes,   device->physical_bytes,
			      device->optimal_bytes,   device->alignment_bytes };

	return hash_bytes(parts, sizeof(parts));
}

static struct device *device_new(struct devices *devices, const struct event_device *description)
{
	struct device *device = xmalloc(sizeof(*device));

	*device = (struct device){
		.number = description->device,
		.disk_number = description->disk,
		.name = name_hold(description->name),
		.start_sector = description->start_sector,
		.sectors = description->sectors,
		.logical_bytes = description->logical_bytes,
		.physical_bytes = description->physical_bytes,
		.minimum_bytes = description->minimum_bytes,
		.optimal_bytes = description->optimal_bytes,
		.alignment_bytes = description->alignment_bytes,
		.next_sector = { UINT64_MAX, UINT64_MAX },
	};
	vec_push(&devices->all, device);
	map_add(&devices->shapes, shape_of(description), device);
	return device;
}

void devices_describe(struct devices *devices, const struct event_device *description)
{
	if (!description->name)
		return;

	struct device *device = map_get(&devices->shapes, shape_of(description));

	if (!device && devices->all.count < DEVICES_MAX)
		device = device_new(devices, description);
	map_remove(&devices->current, description->device, NULL);
	if (device)
		map_add(&devices->current, description->device, device);
}

struct device *devices_get(struct devices *devices, struct names *pool, u64 number)
{
	struct device *device = devices_find(devices, number);

	if (LIKELY(device))
		return device;

	AUTO_NAME struct text *name = text_from(pool, device_number_format(number).text);

	devices_describe(devices,
			 &(struct event_device){ .device = number, .disk = number, .name = name });
	return devices_find(devices, number);
}

void devices_label(struct devices *devices, const struct event_device_label *label)
{
	struct device *device = devices_find(devices, label->device);

	if (!device)
		return;
	if (label->file && !device->file && devices->loops.count < LOOPS_MAX)
		vec_push(&devices->loops, device);
	name_assign(&device->label, label->label);
	name_assign(&device->file, label->file);
}

void devices_stack(struct devices *devices, struct layer layer)
{
	vec_each(&devices->layers, known)
		if (known->upper == layer.upper && known->lower == layer.lower)
			return;
	if (devices->layers.count < LAYERS_MAX)
		vec_push(&devices->layers, layer);
}

bool devices_is_backing_file(const struct devices *devices, const struct text *path)
{
	vec_each(&devices->loops, loop)
		if (path && (*loop)->file == path && (*loop)->used)
			return true;
	return false;
}

char *devices_beneath(const struct devices *devices, const struct device *disk)
{
	AUTO_BUFFER struct buffer names = { 0 };

	vec_each(&devices->layers, layer) {
		if (layer->upper != disk->number)
			continue;

		const struct device *lower = devices_find(devices, layer->lower);

		buffer_printf(&names, "%s%s", names.count ? ", " : "",
			      lower ? lower->name->bytes : device_number_format(layer->lower).text);
	}
	return xstrdup(buffer_string(&names));
}

void devices_release(struct devices *devices)
{
	vec_each(&devices->all, device) {
		name_drop((*device)->name);
		name_drop((*device)->label);
		name_drop((*device)->file);
		free(*device);
	}
	vec_release(&devices->all);
	vec_release(&devices->layers);
	vec_release(&devices->loops);
	map_release(&devices->current);
	map_release(&devices->shapes);
}
