// SPDX-License-Identifier: GPL-2.0-or-later
/* Paths of files, for programs in which the kernel refuses bpf_d_path(). */
#pragma once

#include "bpf/lib/ring.h"

#define PATH_MAX_BYTES 4096
#define PATH_MAX_STEPS 64
#define NAME_MAX_BYTES 256
/* What a record must reserve for one path. */
#define PATH_ROOM_BYTES (PATH_MAX_BYTES + NAME_MAX_BYTES)

struct path_room {
	char bytes[PATH_ROOM_BYTES];
};

#define PATH_WAS_CUT 0x10000

/* Returns the bytes written, with PATH_WAS_CUT. Without a mount, it stops at the filesystem's root.
 */
GLOBAL_FUNCTION int path_write(struct path_room *out, u64 dentry_address, u64 vfsmount_address)
{
	struct dentry *dentry = (void *)dentry_address;
	u64 within_mount = bpf_core_field_offset(struct mount, mnt);
	struct mount *mount = vfsmount_address ? (void *)(vfsmount_address - within_mount) : NULL;
	u64 used = 0;

	if (!out)
		return 0;
	for (int step = 0; step < PATH_MAX_STEPS; step++) {
		struct dentry *parent = BPF_CORE_READ(dentry, d_parent);

		if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
			struct mount *above = BPF_CORE_READ(mount, mnt_parent);

			if (above == mount)
				return (int)used;
			dentry = BPF_CORE_READ(mount, mnt_mountpoint);
			mount = above;
			continue;
		}
		/* A root has no name, unless it is all that there is, as for a memfd. */
		if (dentry == parent && (used || !mount))
			return (int)used;
		if (used >= PATH_MAX_BYTES)
			break;
		long size = bpf_probe_read_kernel_str(out->bytes + (used & (PATH_MAX_BYTES - 1)),
						      NAME_MAX_BYTES,
						      BPF_CORE_READ(dentry, d_name.name));

		if (size <= 0)
			break;
		/* Through memory, so that the verifier forgets its range and can merge its states.
		 */
		used += size;
		bpf_probe_read_kernel(&used, sizeof(used), &used);
		dentry = parent;
	}
	return (int)used | PATH_WAS_CUT;
}

static __always_inline u64 record_add_path(struct record *record, struct dentry *dentry,
					   struct vfsmount *mount)
{
	if (!dentry)
		return 0;
	u32 result = path_write(record_end(record), address_of(dentry), address_of(mount));

	return record_added(record, WIRE_PATH | (result & PATH_WAS_CUT ? WIRE_CUT : 0),
			    (u16)result);
}

static __always_inline u64 record_add_file(struct record *record, struct file *file)
{
	return record_add_path(record, BPF_CORE_READ(file, f_path.dentry),
			       BPF_CORE_READ(file, f_path.mnt));
}
