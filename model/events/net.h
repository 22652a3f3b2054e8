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

#define EVENTS_NET(EVENT) \
	EVENT(request, FIELDS_REQUEST, SETS(exchange, 1)) \
	EVENT(reply, FIELDS_REPLY, ENDS(exchange, 1))
