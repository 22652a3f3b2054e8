// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/block/device_scan.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "bpf/wire/block.h"
#include <bpf/bpf.h>

#define DEVICES "/sys/class/block"

static void guard_closedir(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

/* Zero where it is absent, or is -1 as for a disk that has no consistent alignment. */
static u64 attribute_number(const char *folder, const char *attribute)
{
	AUTO_FREE char *text = file_read_string("%s/%s", folder, attribute);

	return text && *text != '-' ? strtoull(text, NULL, 10) : 0;
}

static u64 device_number(const char *folder)
{
	AUTO_FREE char *text = file_read_string("%s/dev", folder);
	char *end = NULL;
	u64 major = text ? strtoull(text, &end, 10) : 0;

	return end && *end == ':' ? DEVICE_NUMBER(major, strtoull(end + 1, NULL, 10)) : 0;
}

static void geometry_note(struct recording *recording, const char *name, const char *folder,
			  const char *disk)
{
	recording_note(recording,
		       NOTE(device, .device = device_number(folder), .disk = device_number(disk),
			    .name = NOTE_TEXT(name),
			    .start_sector = attribute_number(folder, "start"),
			    .sectors = attribute_number(folder, "size"),
			    .logical_bytes = attribute_number(disk, "queue/logical_block_size"),
			    .physical_bytes = attribute_number(disk, "queue/physical_block_size"),
			    .minimum_bytes = attribute_number(disk, "queue/minimum_io_size"),
			    .optimal_bytes = attribute_number(disk, "queue/optimal_io_size"),
			    .alignment_bytes = attribute_number(disk, "alignment_offset")));
}

static void upper_tell(const struct recording *recording, u32 lower, u32 upper)
{
	const int devices = bpf_map__fd(loader_map(&recording->loader, "block_devices"));
	struct device_state state = { 0 };

	bpf_map_lookup_elem(devices, &lower, &state);
	state.listed_upper = upper;
	bpf_map_update_elem(devices, &lower, &state, BPF_ANY);
}

static void layers_note(struct recording *recording, const char *disk, u64 device)
{
	AUTO_FREE char *path = xasprintf("%s/slaves", disk);
	AUTO(guard_closedir) DIR *folder = opendir(path);

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		AUTO_FREE char *place = xasprintf("%s/%s", path, entry->d_name);
		AUTO_FREE char *offset = xasprintf("md/dev-%s/offset", entry->d_name);
		const u64 lower = entry->d_name[0] == '.' ? 0 : device_number(place);

		if (!lower)
			continue;
		recording_note(recording, NOTE(device_layer, .device = device, .lower = lower,
					       .start_sector = attribute_number(disk, offset)));
		upper_tell(recording, (u32)lower, (u32)device);
	}
}

static void label_note(struct recording *recording, const char *disk, u64 device)
{
	AUTO_FREE char *label = file_read_string("%s/dm/name", disk);
	AUTO_FREE char *file = file_read_string("%s/loop/backing_file", disk);
	struct statx status;

	if (label || file)
		recording_note(
			recording,
			NOTE(device_label, .device = device, .label = NOTE_TEXT(label),
			     .file = NOTE_TEXT(file),
			     .start_sector = attribute_number(disk, "loop/offset") / SECTOR_BYTES));
	/* A file server that has gone away must not stop the recorder. */
	if (!file || statx(AT_FDCWD, file, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
		return;

	u64 lower = S_ISBLK(status.stx_mode)
			    ? DEVICE_NUMBER(status.stx_rdev_major, status.stx_rdev_minor)
			    : DEVICE_NUMBER(status.stx_dev_major, status.stx_dev_minor);

	if (DEVICE_MAJOR(lower))
		recording_note(recording, NOTE(device_layer, .device = device, .lower = lower));
}

static void device_read(struct device_scan *scan, struct recording *recording, const char *name)
{
	AUTO_FREE char *folder = xasprintf(DEVICES "/%s", name);
	u64 sectors = attribute_number(folder, "size");

	if (!sectors)
		return;

	u64 start_sector = attribute_number(folder, "start");
	AUTO_FREE char *disk = xasprintf("%s%s", folder, start_sector ? "/.." : "");
	u64 identity = hash_mix(hash_mix(hash_bytes(name, strlen(name)), sectors),
				hash_mix(start_sector, attribute_number(disk, "diskseq")));

	if (map_get(&scan->described, identity))
		return;

	u64 device = device_number(folder);

	/* A path of a multipath NVMe disk shows no number here. */
	if (!device)
		return;
	map_add(&scan->described, identity, scan);
	geometry_note(recording, name, folder, disk);
	if (start_sector)
		return;
	layers_note(recording, disk, device);
	label_note(recording, disk, device);
}

void device_scan_update(struct device_scan *scan, struct recording *recording)
{
	AUTO_FREE char *generation = file_read_string("/sys/kernel/uevent_seqnum") ?: xstrdup("");

	if (scan->generation && !strcmp(generation, scan->generation))
		return;
	free(scan->generation);
	scan->generation = TAKE(generation);

	AUTO(guard_closedir) DIR *folder = opendir(DEVICES);

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			device_read(scan, recording, entry->d_name);
}

void device_scan_release(struct device_scan *scan)
{
	free(scan->generation);
	map_release(&scan->described);
}
