// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `tcp`: a connect lasts for as long as its socket is in the state SYN_SENT. */
#include <bpf/bpf_endian.h>

#include "bpf/lib/socket.h"
#include "bpf/lib/stack.h"

#define ERRNO_ABORTED 103

/* From a socket's address to its `connection`. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 32768);
	__type(key, u64);
	__type(value, u64);
} tcp_connecting SEC(".maps");

/* An IPv6 socket can connect to an IPv4 address, which it writes as ::ffff:a.b.c.d. */
static __always_inline bool socket_uses_ipv6(const struct sock_common *socket)
{
	u32 prefix[3];

	if (!bpf_core_field_exists(socket->skc_v6_daddr) ||
	    BPF_CORE_READ(socket, skc_family) != FAMILY_IPV6)
		return false;
	bpf_probe_read_kernel(prefix, sizeof(prefix), &socket->skc_v6_daddr);
	return prefix[0] || prefix[1] || prefix[2] != bpf_htonl(0xffff);
}

static __always_inline void connect_record(void *ctx, u64 address)
{
	const struct sock_common *socket = (void *)address;
	struct task_state *state = task_current();
	struct ring *ring = ring_here();
	struct record record;

	/* The socket is new, so whatever still has its address ended unseen. */
	if (!bpf_map_delete_elem(&tcp_connecting, &address))
		count_unmatched(SOURCE_tcp, 1);
	if (!ring || !task_keeps(state, KIND_tcp))
		return;
	u64 connection = ring_new_key(ring);

	if (bpf_map_update_elem(&tcp_connecting, &address, &connection, BPF_ANY)) {
		count_skipped(SOURCE_tcp);
		return;
	}
	u32 key = task_key(state);
	struct event_tcp_connect *event = RECORD_OPEN_IN(ring, &record, tcp, tcp_connect, key,
							 STACK_ROOM_BYTES + 2 * IPV6_BYTES);

	if (!event) {
		bpf_map_delete_elem(&tcp_connecting, &address);
		return;
	}
	event->connection = connection;
	event->dport = bpf_ntohs(BPF_CORE_READ(socket, skc_dport));
	if (socket_uses_ipv6(socket)) {
		event->saddr = record_add_address(&record, &socket->skc_v6_rcv_saddr, IPV6_BYTES);
		event->daddr = record_add_address(&record, &socket->skc_v6_daddr, IPV6_BYTES);
	} else {
		event->saddr = record_add_address(&record, &socket->skc_rcv_saddr, sizeof(u32));
		event->daddr = record_add_address(&record, &socket->skc_daddr, sizeof(u32));
	}
	event->stack = record_add_stack(&record, ctx, state, 0);
	record_close(&record);
}

static __always_inline void outcome_record(u64 address, bool failed)
{
	const u64 *known = bpf_map_lookup_elem(&tcp_connecting, &address);
	struct record record;

	if (!known)
		return;
	u64 connection = *known;

	bpf_map_delete_elem(&tcp_connecting, &address);
	struct event_tcp_outcome *event = RECORD_OPEN(&record, tcp, tcp_outcome, 0, 0);

	if (!event)
		return;
	event->connection = connection;
	/* A socket has no error of its own when this end gives up. */
	if (failed)
		event->error = BPF_CORE_READ((struct sock *)address, sk_err) ?: ERRNO_ABORTED;
	record_close(&record);
}

SEC("tp_btf/inet_sock_set_state")
int krec_tcp_state(u64 *ctx)
{
	const struct sock *socket = (void *)ctx[0];
	int before = (int)ctx[1], after = (int)ctx[2];

	if (socket->sk_protocol != PROTOCOL_TCP)
		return 0;
	/* A socket that meets its peer's own SYN passes through SYN_RECV. */
	if (after == BPF_TCP_SYN_SENT)
		connect_record(ctx, address_of(socket));
	else if ((before == BPF_TCP_SYN_SENT || before == BPF_TCP_SYN_RECV) &&
		 after != BPF_TCP_SYN_RECV)
		outcome_record(address_of(socket), after != BPF_TCP_ESTABLISHED);
	return 0;
}
