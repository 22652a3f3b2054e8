// SPDX-License-Identifier: GPL-2.0-or-later
/* What identifies a socket. */
#pragma once

#include "bpf/lib/kernel.h"
#include "bpf/lib/ring.h"
#include "bpf/wire/values.h"

#define FAMILY_UNIX 1
#define FAMILY_IPV6 10
#define PROTOCOL_TCP 6
#define PROTOCOL_UDP 17
#define IPV6_BYTES 16

struct in6_addr {
	u8 bytes[16];
};

struct sock_common {
	u32 skc_daddr, skc_rcv_saddr, skc_portpair;
	u16 skc_dport, skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
} CORE;

struct sock {
	struct sock_common __sk_common;
	u16 sk_protocol, sk_type;
	int sk_err;
	u32 sk_max_ack_backlog;
	struct pid *sk_peer_pid;
	struct socket *sk_socket;
} CORE;

struct socket {
	struct file *file;
	struct sock *sk;
} CORE;

struct unix_address {
	struct refcount_struct {
		atomic_t refs;
	} refcnt;
	int len;
	struct sockaddr_un {
		char sun_path[108];
	} name[];
} CORE;

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
} CORE;

struct inode___named {
	unsigned short i_mode;
	unsigned long i_ino;
	struct super_block___named {
		unsigned long s_magic;
	} * i_sb;
} CORE;

static __always_inline u64 socket_inode(struct sock *socket)
{
	struct inode___named *inode = (void *)BPF_CORE_READ(socket, sk_socket, file, f_inode);

	return BPF_CORE_READ(inode, i_ino);
}

static __always_inline void unix_socket_write(struct wire_socket *out, struct unix_sock *socket)
{
	struct sock *peer = BPF_CORE_READ(socket, peer);
	struct unix_address *name =
		BPF_CORE_READ(socket, addr) ?: BPF_CORE_READ((struct unix_sock *)peer, addr);
	u64 size_bytes = BPF_CORE_READ(name, len) - sizeof(u16);

	out->peer_inode = socket_inode(peer);
	OPAQUE(size_bytes);
	if (size_bytes > sizeof(out->name))
		return;
	out->name_bytes = size_bytes;
	bpf_probe_read_kernel(out->name, size_bytes,
			      (void *)name + bpf_core_field_offset(struct unix_address, name) +
				      sizeof(u16));
}

/* @out is all zeros. */
GLOBAL_FUNCTION int socket_write(struct wire_socket *out, u64 address)
{
	struct sock *socket = (void *)address;
	const struct sock_common *common = (void *)address;

	if (!out)
		return 0;
	u16 family = out->family = BPF_CORE_READ(common, skc_family);

	out->type = BPF_CORE_READ(socket, sk_type);
	out->protocol = BPF_CORE_READ(socket, sk_protocol);
	out->inode = socket_inode(socket);
	out->port = BPF_CORE_READ(common, skc_num);
	out->peer_port = BPF_CORE_READ(common, skc_dport);
	if (family == FAMILY_UNIX && bpf_core_type_exists(struct unix_sock)) {
		unix_socket_write(out, (void *)socket);
	} else if (family == FAMILY_IPV6 && bpf_core_field_exists(common->skc_v6_daddr)) {
		bpf_core_read(out->address, sizeof(out->address), &common->skc_v6_rcv_saddr);
		bpf_core_read(out->peer_address, sizeof(out->address), &common->skc_v6_daddr);
	} else {
		bpf_core_read(out->address, sizeof(u32), &common->skc_rcv_saddr);
		bpf_core_read(out->peer_address, sizeof(u32), &common->skc_daddr);
	}
	return 0;
}

/* The recorder turns these bytes into text. */
static __always_inline u64 record_add_address(struct record *record, const void *address,
					      u32 size_bytes)
{
	bpf_probe_read_kernel(record_end(record), size_bytes, address);
	return record_added(record, WIRE_BYTES, size_bytes);
}
