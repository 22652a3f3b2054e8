// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `net`. */
#pragma once

#include "model/event.h"

enum socket_role {
	ROLE_NONE,
	ROLE_SERVER, /* its socket was accepted */
	ROLE_CLIENT,
};

/*
 * A client is about to send a request, or a server has read the start of one that arrived
 * `elapsed_ns` ago. `exchange` is never reused. `service` is the address of the server's end.
 */
#define FIELDS_REQUEST(FIELD) \
	FIELD(UINT, exchange, PUBLIC) \
	FIELD(UINT, elapsed_ns, PUBLIC) \
	FIELD(UINT, role, PUBLIC) \
	FIELD(TEXT, service, PRIVATE) \
	FIELD(TEXT, peer, PRIVATE)

enum reply_flag {
	REPLY_MISSING = 1, /* the connection ended instead */
	REPLY_OVERLAPS = 2, /* the next request had already arrived */
	REPLY_TO_PARTS =
		4, /* the client sent more than once, which may have been several requests */
};

/* A server is about to send its reply, or a client has read the start of it. */
#define FIELDS_REPLY(FIELD) \
	FIELD(UINT, exchange, PUBLIC) FIELD(UINT, request_bytes, PUBLIC) FIELD(UINT, flags, PUBLIC)

/*
 * A TCP connection was established `elapsed_ns` ago or, with `under_way`, before the recording. Its
 * task is the first that connected, accepted or used it. `connection` is never reused.
 */
#define FIELDS_CONNECTION_OPEN(FIELD) \
	FIELD(UINT, connection, PUBLIC) \
	FIELD(UINT, elapsed_ns, PUBLIC) \
	FIELD(UINT, under_way, PUBLIC) \
	FIELD(UINT, role, PUBLIC) \
	FIELD(TEXT, service, PRIVATE) \
	FIELD(TEXT, peer, PRIVATE)

/* Over its whole life so far. `sent_bytes` is without `resent_bytes`. `error` is an errno, or 0. */
#define FIELDS_CONNECTION_TOTALS(FIELD) \
	FIELD(UINT, connection, PUBLIC) \
	FIELD(UINT, sent_bytes, PUBLIC) \
	FIELD(UINT, received_bytes, PUBLIC) \
	FIELD(UINT, resent_bytes, PUBLIC) \
	FIELD(UINT, retransmits, PUBLIC) \
	FIELD(UINT, rtt_ns, PUBLIC) \
	FIELD(UINT, error, PUBLIC)

/* The values are part of the file format. */
enum retransmit_cause {
	RETRANSMIT_TIMEOUT,
	RETRANSMIT_FAST,
	RETRANSMIT_PROBE,
	RETRANSMIT_SYN,
	RETRANSMIT_SYNACK,
};

/* The task is the socket's. `delay_ns` is an estimate of how long the loss held it up, or 0. */
#define FIELDS_RETRANSMIT(FIELD) \
	FIELD(UINT, cause, PUBLIC) \
	FIELD(UINT, bytes, PUBLIC) \
	FIELD(UINT, delay_ns, PUBLIC) \
	FIELD(UINT, role, PUBLIC) \
	FIELD(TEXT, service, PRIVATE) \
	FIELD(TEXT, peer, PRIVATE)

/* The kernel's function `place` dropped an IP packet. `code` is that kernel's number for `reason`.
 */
#define FIELDS_PACKET_DROP(FIELD) \
	FIELD(UINT, code, PUBLIC) \
	FIELD(TEXT, reason, PUBLIC) \
	FIELD(TEXT, place, PUBLIC) \
	FIELD(UINT, bytes, PUBLIC) \
	FIELD(TEXT, saddr, PRIVATE) \
	FIELD(TEXT, daddr, PRIVATE) \
	FIELD(UINT, dport, PUBLIC) \
	FIELD(STACK, stack, PUBLIC)

/* A listener has turned `refused` packets away since the recorder last looked. */
#define FIELDS_ACCEPT_OVERFLOW(FIELD) \
	FIELD(UINT, refused, PUBLIC) \
	FIELD(UINT, backlog, PUBLIC) \
	FIELD(TEXT, service, PRIVATE)

#define EVENTS_NET(EVENT) \
	EVENT(request, FIELDS_REQUEST, SETS(exchange, 1)) \
	EVENT(reply, FIELDS_REPLY, ENDS(exchange, 1)) \
	EVENT(connection_open, FIELDS_CONNECTION_OPEN, SETS(open_connection, 1)) \
	EVENT(connection_totals, FIELDS_CONNECTION_TOTALS, STATELESS) \
	EVENT(connection_close, FIELDS_CONNECTION_TOTALS, ENDS(open_connection, 1)) \
	EVENT(retransmit, FIELDS_RETRANSMIT, STATELESS) \
	EVENT(packet_drop, FIELDS_PACKET_DROP, STATELESS) \
	EVENT(accept_overflow, FIELDS_ACCEPT_OVERFLOW, STATELESS)
