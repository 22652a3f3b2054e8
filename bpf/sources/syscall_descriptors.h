// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Says what a call's descriptors stand for, when that differs from what the thread last said.
 *
 * The recorder keeps each thread's slots, and makes a `descriptors` of every change, on the one
 * thread that orders. A thread that goes round more descriptors than there are slots gains nothing
 * by them, so for a while its events are whole as they come, with a single slot.
 */
#pragma once

#include "bpf/lib/open_file.h"
#include "bpf/lib/task.h"

/* From so many misses until their count wraps. */
#define ALONE_FROM_MISSES (2 * DESCRIPTOR_SLOTS)
#define MODE_TYPE 0170000
#define MODE_SOCKET 0140000

static __always_inline u64 identity_mix(u64 identity, u64 value)
{
	return (identity ^ value ^ identity >> 32) * 0x9e3779b97f4a7c15ULL;
}

/* A pipe or a socket has no name that tells it from the last one in its place. */
static __always_inline u32 nameless_identity(struct file *file, u64 identity)
{
	struct inode___named *inode = (void *)BPF_CORE_READ(file, f_inode);

	identity = identity_mix(identity, BPF_CORE_READ(inode, i_ino));
	if ((BPF_CORE_READ(inode, i_mode) & MODE_TYPE) != MODE_SOCKET)
		return identity_mix(identity,
				    (u64)BPF_CORE_READ((struct file___named *)file, f_op)) >>
		       32;
	struct socket *owner = BPF_CORE_READ((struct file___named *)file, private_data);
	struct sock_common *socket = (void *)BPF_CORE_READ(owner, sk);

	identity = identity_mix(identity, BPF_CORE_READ(socket, skc_portpair));
	identity = identity_mix(identity, BPF_CORE_READ(socket, skc_daddr));
	if (BPF_CORE_READ(socket, skc_family) == FAMILY_UNIX &&
	    bpf_core_type_exists(struct unix_sock))
		identity = identity_mix(
			identity,
			(u64)BPF_CORE_READ((struct unix_sock *)socket, addr) +
				socket_inode(BPF_CORE_READ((struct unix_sock *)socket, peer)));
	return identity >> 32;
}

/* It changes with the file, with its name and folder, and with a socket's ends. */
static __always_inline u32 file_identity(struct file *file)
{
	u64 path[2], name[2];

	bpf_probe_read_kernel(path, sizeof(path),
			      (void *)file + bpf_core_field_offset(struct file, f_path));
	struct dentry *dentry = (void *)path[1];

	/* The parent, and the hash and length of the name, which have always followed it. */
	bpf_probe_read_kernel(name, sizeof(name),
			      (void *)dentry + bpf_core_field_offset(struct dentry, d_parent));
	const u64 identity = identity_mix(identity_mix(path[0], name[0]), name[1]);

	return name[0] == (u64)dentry ? nameless_identity(file, identity) : identity >> 32;
}

/* The slot that has @fd, or else one that this call does not need. */
GLOBAL_FUNCTION int descriptor_slot(struct task_syscall *call, u32 fd)
{
	if (!call)
		return 0;
#pragma unroll
	for (int slot = 0; slot < DESCRIPTOR_SLOTS; slot++)
		if (call->described[slot].fd == fd + 1)
			return slot;
#pragma unroll
	for (int tries = 0; tries < 3; tries++) {
		call->next_slot = (call->next_slot + 1U) % DESCRIPTOR_SLOTS;
		if (!(call->used_slots >> call->next_slot & 1))
			break;
	}
	return call->next_slot;
}

/* A @slot of DESCRIPTOR_SLOTS makes a whole `descriptors`. */
GLOBAL_FUNCTION int descriptor_record(u32 task, u32 slot, u32 fd, u64 address)
{
	const bool is_whole = slot == DESCRIPTOR_SLOTS;
	struct file *file = (void *)address;
	struct record record;
	u64 *cells = record_reserve(&record, ring_here(), SOURCE_syscalls,
				    is_whole ? EVENT_descriptors : EVENT_descriptor, task,
				    is_whole ? sizeof(struct event_descriptors)
					     : sizeof(struct event_descriptor),
				    PATH_ROOM_BYTES);

	if (!cells)
		return false;
	cells += sizeof(struct event) / sizeof(u64);
	if (!is_whole)
		*cells++ = slot;
	cells[0] = fd + 1ULL;
	if (file)
		cells[1] = record_add_written(
			&record, pathless_file_write(record_end(&record), file)
					 ?: path_written(record_end(&record),
							 (u64)BPF_CORE_READ(file, f_path.dentry),
							 (u64)BPF_CORE_READ(file, f_path.mnt)));
	record_close(&record);
	return true;
}

/*
 * @is_only: the call takes and returns no other. False if the ring is full. The call's own event
 * must then be left out too.
 */
GLOBAL_FUNCTION int descriptor_describe(struct task_state *state, s32 fd, int is_only)
{
	if (!state || fd < 0)
		return true;
	struct task_syscall *call = &state->syscall;
	struct task_struct___files *task = (void *)bpf_get_current_task_btf();
	struct file *file = address_of(task) == state->task
				    ? file_of_own_descriptor(task, fd)
				    : file_of_descriptor((void *)state->task, fd);
	const struct described now = { fd + 1U, file ? file_identity(file) : 0 };

	if (is_only && call->misses >= ALONE_FROM_MISSES) {
		if (call->is_alone && call->described[0].fd == now.fd &&
		    call->described[0].identity == now.identity)
			return true;
		if (!descriptor_record(state->key, DESCRIPTOR_SLOTS, fd, (u64)file))
			return false;
		call->described[0] = now;
		call->is_alone = true;
		call->misses++;
		return true;
	}
	if (call->is_alone)
		__builtin_memset(call->described, 0, sizeof(call->described));

	u64 slot = (u32)descriptor_slot(call, fd);

	OPAQUE(slot);
	if (slot >= DESCRIPTOR_SLOTS)
		return true;
	struct described *known = &call->described[slot];

	call->used_slots |= 1 << slot;
	/* The slot that was filled last says nothing for the others. */
	if (known->fd == now.fd && known->identity == now.identity) {
		call->misses *= slot == call->next_slot;
		return true;
	}
	if (!descriptor_record(state->key, slot + call->is_alone * SLOT_ALONE, fd, (u64)file))
		return false;
	call->misses += known->fd != now.fd;
	call->is_alone = false;
	*known = now;
	return true;
}
