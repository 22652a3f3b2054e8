// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whose each socket is. Packets are sent again and dropped in interrupts, so the thread that
 * connects, listens, accepts or first uses a socket is noted for that.
 */
#pragma once

#include "bpf/lib/open_file.h"
#include "bpf/lib/syscall.h"
#include "bpf/lib/user_stack.h"
#include "bpf/wire/net.h"

#define TRACKED_MAX 262144
#define LISTENERS_MAX 4096
#define PORTS_MAX 8192
#define SOCKET_GOT_FIN 2 /* SOCK_DONE */

struct sk_buff___net {
	struct sock *sk;
	struct net_device *dev;
	unsigned long _skb_refdst;
	unsigned int len;
	u16 protocol, network_header;
	unsigned char *head, *data;
} CORE;

typedef struct {
	void *net;
} CORE possible_net_t;

struct net_device {
	possible_net_t nd_net;
} CORE;

struct sock_common___net {
	possible_net_t skc_net;
	unsigned long skc_flags;
} CORE;

struct sock___listening {
	atomic_t sk_drops;
} CORE;

struct tcp_sock {
	u64 bytes_sent, bytes_retrans, bytes_received;
	u64 delivered_mstamp; /* in microseconds: the last progress, or the start of the flight */
	u32 total_retrans, srtt_us;
} CORE;

/* A TCP socket, from its SYN to its close. */
struct tracked {
	u64 connection; /* 0 until it has been recorded as open */
	u64 established_ns; /* 0 if that was before the recording */
	u64 resent_ns; /* its last retransmit */
	u64 noted_bytes; /* its traffic, as of its last totals */
	u32 owner; /* a task's key, or 0 */
};

struct listener {
	u32 owner, drops;
};

struct port {
	u64 network; /* the address of its namespace */
	u32 protocol, number;
};

/* These two are by the address of the socket. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, TRACKED_MAX);
	__type(key, u64);
	__type(value, struct tracked);
} net_tracked SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, LISTENERS_MAX);
	__type(key, u64);
	__type(value, struct listener);
} net_listeners SEC(".maps");

/* The owners of UDP sockets and listeners, since a packet that is dropped may lead to no socket. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, PORTS_MAX);
	__type(key, struct port);
	__type(value, u32);
} net_ports SEC(".maps");

static __always_inline bool socket_is_unix(u64 socket)
{
	return BPF_CORE_READ((struct sock_common *)socket, skc_family) == FAMILY_UNIX;
}

/* An accepted socket has a copy of its listener's backlog, or shares its name. */
GLOBAL_FUNCTION int socket_role(u64 address)
{
	struct sock *socket = (void *)address;

	if (!socket_is_unix(address))
		return BPF_CORE_READ(socket, sk_protocol) != PROTOCOL_TCP ? ROLE_NONE
		       : BPF_CORE_READ(socket, sk_max_ack_backlog)	  ? ROLE_SERVER
									  : ROLE_CLIENT;
	if (!bpf_core_type_exists(struct unix_sock))
		return ROLE_NONE;

	struct unix_sock *own = (void *)socket, *peer = (void *)BPF_CORE_READ(own, peer);
	int names = BPF_CORE_READ(own, addr, refcnt.refs.counter),
	    peer_names = BPF_CORE_READ(peer, addr, refcnt.refs.counter);

	/* A datagram socket's peer does not point back. */
	if (names == peer_names || BPF_CORE_READ(peer, peer) != socket)
		return ROLE_NONE;
	return names > peer_names ? ROLE_SERVER : ROLE_CLIENT;
}

/* Or 0. */
static __always_inline u64 socket_of_file(struct file *file)
{
	struct inode___named *inode = (void *)BPF_CORE_READ(file, f_inode);

	if (BPF_CORE_READ(inode, i_sb, s_magic) != MAGIC_SOCKETS)
		return 0;

	struct socket *open = BPF_CORE_READ((struct file___named *)file, private_data);

	return (u64)BPF_CORE_READ(open, sk);
}

static __always_inline struct tracked *tracked_find(u64 socket)
{
	return bpf_map_lookup_elem(&net_tracked, &socket);
}

static __always_inline struct tracked *tracked_add(u64 socket)
{
	struct tracked blank;

	__builtin_memset(&blank, 0, sizeof(blank));
	if (bpf_map_update_elem(&net_tracked, &socket, &blank, BPF_ANY))
		count_skipped(SOURCE_net);
	return tracked_find(socket);
}

static __always_inline struct port port_of(u64 socket)
{
	return (struct port){ (u64)BPF_CORE_READ((struct sock_common___net *)socket, skc_net.net),
			      BPF_CORE_READ((struct sock *)socket, sk_protocol),
			      BPF_CORE_READ((struct sock_common *)socket, skc_num) };
}

static __always_inline void port_forget(u64 socket)
{
	const struct port port = port_of(socket);

	if (port.protocol == PROTOCOL_UDP)
		bpf_map_delete_elem(&net_ports, &port);
}

/* It needs room for a struct wire_socket. */
static __always_inline void record_add_ends(struct record *record, u64 socket,
					    enum socket_role role, u64 *service, u64 *peer)
{
	struct wire_socket *ends = record_end(record);

	socket_write(ends, socket);
	ends->protocol = PROTOCOL_TCP;
	*peer = record_added(record, WIRE_OTHER_END, sizeof(*ends));
	*service = WIRE_FIELD(role == ROLE_SERVER ? WIRE_OWN_END : WIRE_OTHER_END,
			      WIRE_OFFSET(*peer), sizeof(*ends));
}

GLOBAL_FUNCTION int connection_open(struct tracked *tracked, u64 socket)
{
	struct ring *ring = ring_here();
	struct record record;

	if (!tracked || !ring)
		return 0;

	const u64 key = ring_new_key(ring);

	if (__sync_val_compare_and_swap(&tracked->connection, 0, key))
		return 0;

	struct event_connection_open *event = RECORD_OPEN_IN(
		ring, &record, net, connection_open, tracked->owner, sizeof(struct wire_socket));

	if (!event)
		return 0;
	event->connection = key;
	event->under_way = !tracked->established_ns;
	event->elapsed_ns =
		tracked->established_ns ? event->head.time_ns - tracked->established_ns : 0;
	event->role = socket_role(socket);
	record_add_ends(&record, socket, event->role, &event->service, &event->peer);
	record_close(&record);
	return 0;
}

static __always_inline void listener_own(u64 socket, u32 owner)
{
	struct listener *known = bpf_map_lookup_elem(&net_listeners, &socket);
	const struct listener listener = { owner, BPF_CORE_READ((struct sock___listening *)socket,
								sk_drops.counter) };

	if (known)
		known->owner = owner;
	else if (bpf_map_update_elem(&net_listeners, &socket, &listener, BPF_ANY))
		count_skipped(SOURCE_net);
}

/* Gives a socket of any sort to the task with the key @owner, unless it is a connection that has
 * one. */
GLOBAL_FUNCTION int socket_own(u64 socket, u32 owner)
{
	const struct port port = port_of(socket);
	const u8 state = BPF_CORE_READ((struct sock_common *)socket, skc_state);
	const u32 *known = bpf_map_lookup_elem(&net_ports, &port);

	if (socket_is_unix(socket))
		return 0;
	if (port.protocol == PROTOCOL_TCP && state == BPF_TCP_LISTEN)
		listener_own(socket, owner);
	if ((port.protocol == PROTOCOL_UDP || state == BPF_TCP_LISTEN) &&
	    (!known || *known != owner))
		bpf_map_update_elem(&net_ports, &port, &owner, BPF_ANY);
	if (port.protocol != PROTOCOL_TCP || state == BPF_TCP_LISTEN || state == BPF_TCP_CLOSE)
		return 0;

	struct tracked *tracked = tracked_find(socket) ?: tracked_add(socket);

	if (!tracked)
		return 0;
	tracked->owner = tracked->owner ?: owner;
	return state == BPF_TCP_SYN_SENT ? 0 : connection_open(tracked, socket);
}

GLOBAL_FUNCTION int socket_use(u64 socket)
{
	const struct tracked *tracked = tracked_find(socket);

	if (!socket || (tracked && tracked->owner))
		return 0;

	struct task_state *state = task_current();

	return task_in_scope_not_us(state) ? socket_own(socket, task_key(state)) : 0;
}
