// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `net`: the lives of connections, and the packets that they lose. */
#include <bpf/bpf_endian.h>

#include "bpf/lib/stack.h"
#include "bpf/sources/net_sockets.h"

#define ETHERNET_IPV4 0x0800
#define ETHERNET_IPV6 0x86dd
#define IPV6_HEADER_BYTES 40
#define ROUTE_POINTER_TAG 1UL
#define CONGESTION_RECOVERY 3
#define CONGESTION_LOSS 4

const volatile u64 net_jiffy_ns;
/* The kernel's numbers for a packet that is freed without being dropped, and for one without a
 * socket. */
const volatile u32 net_not_dropped, net_consumed, net_no_socket;
const volatile bool net_drops_name_socket;

struct inet_connection_sock {
	u32 icsk_rto;
	u8 icsk_ca_state : 5;
} CORE;

struct dst_entry {
	struct net_device *dev;
} CORE;

struct bpf_iter__task_file {
	struct task_struct *task;
	struct file *file;
} CORE;

static __always_inline u64 rtt_ns(const struct tcp_sock *socket)
{
	return BPF_CORE_READ(socket, srtt_us) * 1000ULL / 8;
}

/* Both events have the same fields. The kernel counts a FIN as a byte. */
static __always_inline void totals_fill(struct event_connection_totals *event,
					const struct tracked *tracked, u64 address)
{
	const struct tcp_sock *socket = (void *)address;
	const u64 received = BPF_CORE_READ(socket, bytes_received);

	event->connection = tracked->connection;
	event->resent_bytes = BPF_CORE_READ(socket, bytes_retrans);
	event->sent_bytes = BPF_CORE_READ(socket, bytes_sent) - event->resent_bytes;
	event->received_bytes =
		received -
		(received &&
		 BPF_CORE_READ((struct sock_common___net *)address, skc_flags) & SOCKET_GOT_FIN);
	event->retransmits = BPF_CORE_READ(socket, total_retrans);
	event->rtt_ns = rtt_ns(socket);
	event->error = BPF_CORE_READ((struct sock *)address, sk_err);
}

static __always_inline void connection_close(u64 socket)
{
	struct tracked *tracked = tracked_find(socket);
	struct record record;

	if (!tracked)
		return;
	if (!tracked->connection && tracked->established_ns && !settings.scoped)
		connection_open(tracked, socket);

	struct event_connection_close *event =
		tracked->connection ? RECORD_OPEN(&record, net, connection_close, 0, 0) : NULL;

	if (event) {
		totals_fill((void *)event, tracked, socket);
		record_close(&record);
	}
	bpf_map_delete_elem(&net_tracked, &socket);
}

/* No tracepoint marks an overflow, but each listener counts what it turns away. */
GLOBAL_FUNCTION int listener_check(u64 socket)
{
	struct listener *listener = bpf_map_lookup_elem(&net_listeners, &socket);
	const u32 drops = BPF_CORE_READ((struct sock___listening *)socket, sk_drops.counter);
	struct record record;
	u64 peer;

	if (!listener || listener->drops == drops)
		return 0;

	struct event_accept_overflow *event = RECORD_OPEN(
		&record, net, accept_overflow, listener->owner, sizeof(struct wire_socket));

	if (!event)
		return 0;
	event->refused = drops - __sync_lock_test_and_set(&listener->drops, drops);
	event->backlog = BPF_CORE_READ((struct sock *)socket, sk_max_ack_backlog);
	record_add_ends(&record, socket, ROLE_SERVER, &event->service, &peer);
	record_close(&record);
	return 0;
}

SEC("tp_btf/inet_sock_set_state")
int krec_net_state(u64 *ctx)
{
	const u64 socket = address_of((void *)ctx[0]);
	const int before = (int)ctx[1], after = (int)ctx[2];
	const struct port port = port_of(socket);

	if (port.protocol != PROTOCOL_TCP || before == after)
		return 0;
	if (after == BPF_TCP_SYN_SENT || after == BPF_TCP_LISTEN) {
		struct task_state *state = task_current();
		const u32 owner = task_in_scope_not_us(state) ? task_key(state) : 0;
		struct tracked *tracked =
			owner && after == BPF_TCP_SYN_SENT ? tracked_add(socket) : NULL;

		if (tracked)
			tracked->owner = owner;
		if (owner && after == BPF_TCP_LISTEN) {
			listener_own(socket, owner);
			bpf_map_update_elem(&net_ports, &port, &owner, BPF_ANY);
		}
	} else if (after == BPF_TCP_ESTABLISHED) {
		struct tracked *tracked = tracked_find(socket)
						  ?: before == BPF_TCP_SYN_RECV
						     ? tracked_add(socket)
						     : NULL;

		if (tracked)
			tracked->established_ns = bpf_ktime_get_ns();
		if (tracked && tracked->owner)
			connection_open(tracked, socket);
	} else if (after == BPF_TCP_CLOSE && before == BPF_TCP_LISTEN) {
		listener_check(socket);
		bpf_map_delete_elem(&net_listeners, &socket);
		bpf_map_delete_elem(&net_ports, &port);
	} else if (after == BPF_TCP_CLOSE) {
		connection_close(socket);
	}
	return 0;
}

/* The sockets that were there first. */
SEC("iter/task_file")
int krec_net_found(struct bpf_iter__task_file *ctx)
{
	struct task_struct *task = ctx->task;
	const u64 socket = socket_of_file((void *)address_of(ctx->file));

	if (!task || !socket)
		return 0;

	struct task_state *state = task_of(task);

	if (state && state->visible && !(state->membership & MEMBER_RECORDER))
		socket_own(socket, task_key(state));
	return 0;
}

static long listener_step(void *map __attribute__((unused)), const u64 *socket,
			  struct listener *listener __attribute__((unused)),
			  void *context __attribute__((unused)))
{
	listener_check(*socket);
	return 0;
}

SEC("raw_tp")
int krec_net_listeners(void)
{
	bpf_for_each_map_elem(&net_listeners, listener_step, NULL, 0);
	return 0;
}

static long totals_step(void *map __attribute__((unused)), const u64 *address,
			struct tracked *tracked, void *context __attribute__((unused)))
{
	const struct tcp_sock *socket = (void *)*address;
	const u64 bytes =
		BPF_CORE_READ(socket, bytes_sent) + BPF_CORE_READ(socket, bytes_received) + 1;
	struct record record;

	if (!tracked->connection && tracked->established_ns && !settings.scoped &&
	    tracked->noted_bytes)
		connection_open(tracked, *address);
	if (!tracked->connection) {
		tracked->noted_bytes = ~0ULL;
		return 0;
	}

	struct event_connection_totals *event =
		bytes == tracked->noted_bytes ? NULL
					      : RECORD_OPEN(&record, net, connection_totals, 0, 0);

	if (!event)
		return 0;
	tracked->noted_bytes = bytes;
	totals_fill(event, tracked, *address);
	record_close(&record);
	return 0;
}

/* For the connections that outlast the capture. One that no thread has used since the last time
 * gets no owner. */
SEC("raw_tp")
int krec_net_totals(void)
{
	bpf_for_each_map_elem(&net_tracked, totals_step, NULL, 0);
	return 0;
}

static __always_inline enum retransmit_cause retransmit_cause_of(u64 socket)
{
	const u32 congestion =
		BPF_CORE_READ_BITFIELD_PROBED((struct inet_connection_sock *)socket, icsk_ca_state);

	if (BPF_CORE_READ((struct sock_common *)socket, skc_state) == BPF_TCP_SYN_SENT)
		return RETRANSMIT_SYN;
	return congestion == CONGESTION_LOSS	   ? RETRANSMIT_TIMEOUT
	       : congestion == CONGESTION_RECOVERY ? RETRANSMIT_FAST
						   : RETRANSMIT_PROBE;
}

/*
 * The time for which nothing new has been acknowledged, and at least a round trip. Other packets
 * from the peer are no progress: it may be sending its own again.
 */
static __always_inline u64 retransmit_delay_ns(u64 address, enum retransmit_cause cause)
{
	const struct tcp_sock *socket = (void *)address;
	const u64 round_ns = rtt_ns(socket), now_ns = bpf_ktime_get_ns(),
		  progress_ns = BPF_CORE_READ(socket, delivered_mstamp) * 1000;

	if (cause == RETRANSMIT_SYN || !progress_ns)
		return BPF_CORE_READ((struct inet_connection_sock *)address, icsk_rto) *
		       net_jiffy_ns;
	if (cause == RETRANSMIT_FAST || progress_ns + round_ns > now_ns)
		return round_ns;
	return now_ns - progress_ns;
}

SEC("tp_btf/tcp_retransmit_skb")
int krec_net_retransmit(u64 *ctx)
{
	const u64 socket = address_of((void *)ctx[0]);
	const u32 bytes = BPF_CORE_READ((struct sk_buff___net *)ctx[1], len);
	struct tracked *tracked = tracked_find(socket);
	const u32 owner = tracked ? tracked->owner : 0;
	const enum retransmit_cause cause = retransmit_cause_of(socket);
	u64 delay_ns = retransmit_delay_ns(socket, cause);
	struct record record;
	struct event_retransmit *event =
		owner || !settings.scoped
			? RECORD_OPEN(&record, net, retransmit, owner, sizeof(struct wire_socket))
			: NULL;

	if (!event)
		return 0;
	if (tracked && event->head.time_ns - tracked->resent_ns < delay_ns)
		delay_ns = event->head.time_ns - tracked->resent_ns;
	if (tracked)
		tracked->resent_ns = event->head.time_ns;
	event->cause = cause;
	event->bytes = bytes;
	event->delay_ns = delay_ns;
	event->role = socket_role(socket);
	record_add_ends(&record, socket, event->role, &event->service, &event->peer);
	record_close(&record);
	return 0;
}

SEC("tp_btf/tcp_retransmit_synack")
int krec_net_synack(u64 *ctx)
{
	const u64 socket = address_of((void *)ctx[0]), request = address_of((void *)ctx[1]);
	const struct listener *listener = bpf_map_lookup_elem(&net_listeners, &socket);
	const u32 owner = listener ? listener->owner : 0;
	struct record record;
	struct event_retransmit *event =
		owner || !settings.scoped
			? RECORD_OPEN(&record, net, retransmit, owner, sizeof(struct wire_socket))
			: NULL;

	if (!event)
		return 0;
	event->cause = RETRANSMIT_SYNACK;
	event->role = ROLE_SERVER;
	record_add_ends(&record, request, ROLE_SERVER, &event->service, &event->peer);
	record_close(&record);
	return 0;
}

/* The owner of @socket, or else of the @port that a packet was for; or 0. */
static __always_inline u32 drop_owner(const struct sk_buff___net *packet, u64 socket,
				      struct port port)
{
	const struct tracked *tracked = tracked_find(socket);
	const struct dst_entry *route =
		(void *)(BPF_CORE_READ(packet, _skb_refdst) & ~ROUTE_POINTER_TAG);

	if (tracked)
		return tracked->owner;
	if (socket)
		port = port_of(socket);
	else
		port.network = (u64)(BPF_CORE_READ(route, dev, nd_net.net)
					     ?: BPF_CORE_READ(packet, dev, nd_net.net));

	const u32 *owner = bpf_map_lookup_elem(&net_ports, &port);

	return owner ? *owner : 0;
}

SEC("tp_btf/kfree_skb")
int krec_net_drop(u64 *ctx)
{
	const volatile u64 *arguments = ctx;
	const struct sk_buff___net *packet = (void *)address_of((void *)arguments[0]);
	const u64 place = address_of((void *)arguments[1]);
	const u32 code = (u32)arguments[2], network = bpf_ntohs(BPF_CORE_READ(packet, protocol));
	const u8 *header = BPF_CORE_READ(packet, head) + BPF_CORE_READ(packet, network_header);
	const bool is_ipv6 = network == ETHERNET_IPV6;
	u64 socket = 0;
	struct record record;

	if (net_drops_name_socket)
		socket = address_of((void *)arguments[3]);
	if (code == net_not_dropped || code == net_consumed ||
	    (!is_ipv6 && network != ETHERNET_IPV4))
		return 0;

	const u8 *transport =
		header + (is_ipv6 ? IPV6_HEADER_BYTES : (kernel_word(header) & 15) * sizeof(u32));
	struct port port = { .protocol = (u8)kernel_word(header + (is_ipv6 ? 6 : 9)) };

	if (port.protocol == PROTOCOL_TCP || port.protocol == PROTOCOL_UDP)
		port.number = bpf_ntohs((u16)kernel_word(transport + sizeof(u16)));

	const u32 owner =
		code == net_no_socket
			? 0
			: drop_owner(packet, socket ?: (u64)BPF_CORE_READ(packet, sk), port);
	struct event_packet_drop *event = owner || !settings.scoped
						  ? RECORD_OPEN(&record, net, packet_drop, owner,
								STACK_ROOM_BYTES + 2 * IPV6_BYTES)
						  : NULL;

	if (!event)
		return 0;
	event->code = code;
	event->place = place;
	event->bytes = BPF_CORE_READ(packet, len);
	event->dport = port.number;
	if (is_ipv6) {
		event->saddr = record_add_address(&record, header + 8, IPV6_BYTES);
		event->daddr = record_add_address(&record, header + 24, IPV6_BYTES);
	} else {
		event->saddr = record_add_address(&record, header + 12, sizeof(u32));
		event->daddr = record_add_address(&record, header + 16, sizeof(u32));
	}
	event->stack = record_add_kernel_stack(&record, ctx, 0);
	record_close(&record);
	return 0;
}
