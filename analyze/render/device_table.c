// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/device_table.h"

void device_table_columns(struct table *table)
{
	static const struct table_column columns[] = {
		{ "device", SHOW_LEFT },
		{ "number", SHOW_LEFT, "MAJ:MIN" },
		{ "major", SHOW_DATA_ONLY },
		{ "minor", SHOW_DATA_ONLY },
		{ "bytes", 0, "SIZE" },
		{ "logical_bytes", 0, "LOGICAL" },
		{ "physical_bytes", 0, "PHYSICAL" },
		{ "minimum_io_bytes", SHOW_IF_ROOM, "MIN I/O" },
		{ "optimal_io_bytes", SHOW_IF_ANY | SHOW_IF_ROOM, "OPT I/O" },
		{ "alignment_offset_bytes", SHOW_IF_ANY, "OFFSET" },
		{ "start_sector", SHOW_IF_ANY, "START" },
		{ "lies_on", SHOW_LEFT | SHOW_IF_ANY, "LIES ON" },
		{ "label", SHOW_LEFT | SHOW_IF_ANY | SHOW_IF_ROOM },
		{ 0 },
	};

	table_add_columns(table, columns);
}

static struct value lies_on(struct table *table, const struct devices *devices,
			    const struct device *device)
{
	const struct device *disk = devices_find(devices, device->disk_number);

	if (device_is_partition(device))
		return disk ? value_text(disk->name) : NO_VALUE;

	AUTO_FREE char *beneath = devices_beneath(devices, device);

	return *beneath ? table_printf(table, "%s", beneath) : NO_VALUE;
}

void device_table_add(struct table *table, const struct devices *devices,
		      const struct device *device)
{
	const u64 sizes[] = { device->sectors * SECTOR_BYTES, device->logical_bytes,
			      device->physical_bytes,	      device->minimum_bytes,
			      device->optimal_bytes,	      device->alignment_bytes };

	table_add(table, value_text(device->name));
	table_add(table, table_printf(table, "%s", device_number_format(device->number).text));
	table_add(table, value_of(FORM_INT, DEVICE_MAJOR(device->number)));
	table_add(table, value_of(FORM_INT, DEVICE_MINOR(device->number)));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		table_add(table, value_if(device->physical_bytes, FORM_SIZE, sizes[i]));
	table_add(table, value_if(device_is_partition(device), FORM_INT, device->start_sector));
	table_add(table, lies_on(table, devices, device));
	table_add(table, value_text(device->label ?: device->file));
}

void device_table_fill(struct table *table, const struct capture *capture)
{
	device_table_columns(table);
	vec_each(&capture->devices.all, device)
		device_table_add(table, &capture->devices, *device);
	table_sort(table, 0, (struct sort_key){ 0 });
}
