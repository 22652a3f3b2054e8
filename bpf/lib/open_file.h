// SPDX-License-Identifier: GPL-2.0-or-later
/* Open files of every sort, by what identifies them. */
#pragma once

#include "bpf/lib/path.h"
#include "bpf/lib/socket.h"

#define MAGIC_SOCKETS 0x534f434b
#define MAGIC_PIPES 0x50495045
#define MAGIC_ANONYMOUS 0x09041934

/* What a function that writes a text returns: an enum wire_form and the bytes that it used. */
#define WRITTEN(form, size_bytes) ((form) << 16 | (size_bytes))

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
} CORE;

struct files_struct {
	struct fdtable *fdt;
} CORE;

struct task_struct___files {
	struct files_struct *files;
} CORE;

struct file___named {
	void *private_data;
	const struct file_operations *f_op;
} CORE;

/* The verifier takes the room for a record's offsets and texts from this type. */
struct record_room {
	char bytes[65536 + PATH_ROOM_BYTES];
};

static __always_inline void *room_at(struct record_room *room, u64 offset)
{
	OPAQUE(offset);
	return room->bytes + (offset & RECORD_MAX_BYTES);
}

/* Or NULL. */
static __always_inline void *file_of_descriptor(struct task_struct___files *task, u32 fd)
{
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);

	if (fd >= BPF_CORE_READ(table, max_fds))
		return NULL;
	return (void *)kernel_word(BPF_CORE_READ(table, fd) + fd);
}

/* The same, faster, for the task of bpf_get_current_task_btf(). */
static __always_inline void *file_of_own_descriptor(struct task_struct___files *task, u32 fd)
{
	struct fdtable *table = task->files->fdt;

	return fd < table->max_fds
		       ? (void *)kernel_word((void *)address_of(table->fd) + fd * sizeof(u64))
		       : NULL;
}

static __always_inline int path_written(struct path_room *out, u64 dentry, u64 mount)
{
	u32 result = path_write(out, dentry, mount);

	return WRITTEN(WIRE_PATH | (result & PATH_WAS_CUT ? WIRE_CUT : 0), (u16)result);
}

/* Returns 0 for a file that has a path, and writes nothing then. */
static __always_inline int pathless_file_write(struct path_room *out, struct file *file)
{
	struct inode___named *inode = (void *)BPF_CORE_READ(file, f_inode);
	u64 magic = BPF_CORE_READ(inode, i_sb, s_magic);

	if (magic == MAGIC_SOCKETS) {
		struct socket *socket = BPF_CORE_READ((struct file___named *)file, private_data);

		socket_write((void *)out, (u64)BPF_CORE_READ(socket, sk));
		return WRITTEN(WIRE_SOCKET, sizeof(struct wire_socket));
	}
	if (magic == MAGIC_PIPES) {
		*(u64 *)out = BPF_CORE_READ(inode, i_ino);
		return WRITTEN(WIRE_PIPE, sizeof(u64));
	}
	if (magic != MAGIC_ANONYMOUS)
		return 0;
	bpf_probe_read_kernel_str(out, COMM_BYTES * 2,
				  BPF_CORE_READ(file, f_path.dentry, d_name.name));
	return WRITTEN(WIRE_ANONYMOUS, COMM_BYTES * 2);
}

static __always_inline u64 record_add_written(struct record *record, u32 written)
{
	return written ? record_added(record, written >> 16, (u16)written) : 0;
}
