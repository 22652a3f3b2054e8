// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `net`. It knows no protocol: what goes from the end that connected to the end that
 * accepted is a request, and the first that comes back is its reply. A server's time starts when
 * the request arrived, since it may wait a long while for a busy server to read it.
 */
#include "bpf/wire/net.h"
#include "bpf/lib/open_file.h"
#include "bpf/lib/syscall.h"
#include "bpf/lib/user_stack.h"
#include "bpf/sources/net_sockets.h"

#define ERRNO_INTERRUPTED_CALL 4
#define ERRNO_AGAIN 11
#define ERRNO_RESTARTS 512
#define TCP_HEADER_WORDS_OFFSET 12

const volatile u8 net_calls[NET_SYSCALL_NUMBERS];

struct connection {
	u64 identity; /* a socket's memory is used again */
	u64 arrived_ns; /* of the first data that the server has not read, or 0 */
	u64 exchange; /* of the request that has no reply yet, or 0 */
	u64 request_bytes;
	u32 flags; /* for its reply */
};

/* By the address of the socket. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 65536);
	__type(key, u64);
	__type(value, struct connection);
} net_connections SEC(".maps");

static __always_inline u64 socket_identity(u64 address)
{
	return socket_is_unix(address) ? socket_inode((void *)address)
				       : BPF_CORE_READ((struct sock_common *)address, skc_portpair);
}

static __always_inline void reply_record(struct connection *connection, u32 task, u32 flags)
{
	u64 exchange = __sync_lock_test_and_set(&connection->exchange, 0);
	struct record record;
	struct event_reply *event = exchange ? RECORD_OPEN(&record, net, reply, task, 0) : NULL;

	if (!event)
		return;
	event->exchange = exchange;
	event->request_bytes = connection->request_bytes;
	event->flags = connection->flags | flags;
	record_close(&record);
}

static __always_inline struct connection *connection_find(u64 socket, bool adds)
{
	struct connection *known = bpf_map_lookup_elem(&net_connections, &socket);

	if (!known && !adds)
		return NULL;

	const struct connection fresh = { .identity = socket_identity(socket) };

	if (known && known->identity == fresh.identity)
		return known;
	if (known)
		reply_record(known, 0, REPLY_MISSING);
	if (bpf_map_update_elem(&net_connections, &socket, &fresh, BPF_ANY))
		count_skipped(SOURCE_net);
	return bpf_map_lookup_elem(&net_connections, &socket);
}

/* Returns the key of the new exchange, or 0. */
GLOBAL_FUNCTION u64 request_record(struct task_state *state, u64 socket, int role, u64 arrived_ns)
{
	struct ring *ring = ring_here();
	struct record record;

	if (!ring || !state)
		return 0;

	u32 key = task_key(state);
	struct event_request *event =
		RECORD_OPEN_IN(ring, &record, net, request, key, sizeof(struct wire_socket));

	if (!event)
		return 0;

	struct wire_socket *ends = record_end(&record);
	u64 exchange = event->exchange = ring_new_key(ring);

	socket_write(ends, socket);
	if (role == ROLE_SERVER && socket_is_unix(socket))
		ends->peer_pid = pid_number((u64)BPF_CORE_READ((struct sock *)socket, sk_peer_pid));
	event->role = role;
	event->elapsed_ns = arrived_ns && arrived_ns < event->head.time_ns
				    ? event->head.time_ns - arrived_ns
				    : 0;
	event->peer = record_added(&record, WIRE_OTHER_END, sizeof(*ends));
	event->service = WIRE_FIELD(role == ROLE_SERVER ? WIRE_OWN_END : WIRE_OTHER_END,
				    WIRE_OFFSET(event->peer), sizeof(*ends));
	record_close(&record);
	return exchange;
}

static __always_inline void request_begin(struct connection *connection, struct task_state *state,
					  u64 socket, enum socket_role role)
{
	connection->request_bytes = connection->flags = 0;
	connection->exchange = request_record(state, socket, role, connection->arrived_ns);
}

static __always_inline void arrival_note(u64 socket, bool adds)
{
	struct connection *connection = connection_find(socket, adds);

	if (connection && !connection->arrived_ns)
		connection->arrived_ns = bpf_ktime_get_ns();
}

static __always_inline bool task_is_watched(const struct task_state *state)
{
	return task_in_scope_not_us(state) && task_keeps(state, KIND_response);
}

/* Before the call, since its peer may have answered by the time that it returns. */
GLOBAL_FUNCTION int send_begin(u64 socket)
{
	struct task_state *state = task_current();
	enum socket_role role = socket_role(socket);
	bool asks = role == ROLE_CLIENT && task_is_watched(state);
	struct connection *connection = role ? connection_find(socket, asks) : NULL;

	if (role == ROLE_CLIENT && socket_is_unix(socket) && bpf_core_type_exists(struct unix_sock))
		arrival_note((u64)BPF_CORE_READ((struct unix_sock *)socket, peer), false);
	if (!connection || !state)
		return 0;
	if (role == ROLE_SERVER)
		reply_record(connection, state->announced ? state->key : 0,
			     connection->arrived_ns ? REPLY_OVERLAPS : 0);
	else if (connection->exchange)
		connection->flags |= connection->request_bytes ? REPLY_TO_PARTS : 0;
	else if (asks)
		request_begin(connection, state, socket, role);
	return 0;
}

GLOBAL_FUNCTION int receive_end(u64 socket, s64 result)
{
	struct task_state *state = task_current();
	enum socket_role role = result > 0 ? socket_role(socket) : ROLE_NONE;
	bool serves = role == ROLE_SERVER && task_is_watched(state);
	struct connection *connection = connection_find(socket, serves);

	if (!connection || !state)
		return 0;
	if (role != ROLE_SERVER) {
		reply_record(connection, state->announced ? state->key : 0,
			     result > 0 ? 0 : REPLY_MISSING);
		return 0;
	}
	if (serves && !connection->exchange)
		request_begin(connection, state, socket, role);
	connection->arrived_ns = 0;
	connection->request_bytes += result;
	return 0;
}

/* Returns what the call does, and sets *@socket; or NET_NONE unless it is on a socket. */
static __always_inline enum net_call net_call_of(const struct pt_regs *registers, u64 number,
						 u32 wanted, u64 *socket)
{
	struct task_struct *task = bpf_get_current_task_btf();

	OPAQUE(number);
	if (number >= NET_SYSCALL_NUMBERS)
		return NET_NONE;

	enum net_call call = net_calls[number];

	if (!(wanted >> call & 1) || syscall_is_32_bit(task, registers))
		return NET_NONE;

	struct file *file =
		file_of_own_descriptor((void *)task, syscall_argument(registers, false, 0));
	*socket = socket_of_file(file);
	return *socket ? call : NET_NONE;
}

static __always_inline void connection_end(u64 socket)
{
	struct connection *connection = bpf_map_lookup_elem(&net_connections, &socket);

	if (connection)
		reply_record(connection, 0, REPLY_MISSING);
}

static __always_inline void net_enter(void *ctx __attribute__((unused)),
				      const struct pt_regs *registers, u64 number)
{
	u64 socket = 0;
	enum net_call call =
		net_call_of(registers, number, 1 << NET_SENDS | 1 << NET_CLOSES, &socket);

	if (call == NET_SENDS) {
		socket_use(socket);
		send_begin(socket);
	} else if (call == NET_CLOSES) {
		port_forget(socket);
		connection_end(socket);
	}
}

static __always_inline void net_exit(void *ctx __attribute__((unused)),
				     const struct pt_regs *registers, s64 result)
{
	u64 socket = 0;

	if (result == -ERRNO_AGAIN || result == -ERRNO_INTERRUPTED_CALL ||
	    result <= -ERRNO_RESTARTS)
		return;

	enum net_call call = net_call_of(
		registers, (u32)syscall_number(registers),
		1 << NET_SENDS | 1 << NET_RECEIVES | 1 << NET_ACCEPTS | 1 << NET_BINDS, &socket);

	if (call && call != NET_SENDS)
		socket_use(socket);
	if (call == NET_ACCEPTS && result >= 0)
		socket_use(
			socket_of_file(file_of_descriptor((void *)bpf_get_current_task(), result)));

	if (call == NET_RECEIVES)
		receive_end(socket, result);

	struct connection *connection = call == NET_SENDS && result > 0
						? bpf_map_lookup_elem(&net_connections, &socket)
						: NULL;

	if (connection && connection->exchange)
		connection->request_bytes += result;
}

SYSCALL_PROGRAMS(net, enter, exit)

/* Each segment of an established connection, with its header still in front. */
SEC("tp_btf/tcp_probe")
int krec_net_segment(u64 *ctx)
{
	u64 socket = address_of((void *)ctx[0]);
	struct sk_buff___net *segment = (void *)ctx[1];
	u8 header_words;

	bpf_probe_read_kernel(&header_words, 1,
			      BPF_CORE_READ(segment, data) + TCP_HEADER_WORDS_OFFSET);
	if (BPF_CORE_READ(segment, len) > (header_words >> 4) * sizeof(u32) &&
	    socket_role(socket) == ROLE_SERVER)
		arrival_note(socket, true);
	return 0;
}

SEC("tp_btf/tcp_destroy_sock")
int krec_net_destroyed(u64 *ctx)
{
	u64 socket = address_of((void *)ctx[0]);

	connection_end(socket);
	bpf_map_delete_elem(&net_connections, &socket);
	return 0;
}
