// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `tcp`. */
#pragma once

/* A socket is about to send its first SYN. `connection` is never reused. */
#define FIELDS_TCP_CONNECT(FIELD) \
	FIELD(UINT, connection, PUBLIC) \
	FIELD(TEXT, saddr, PRIVATE) \
	FIELD(TEXT, daddr, PRIVATE) \
	FIELD(UINT, dport, PUBLIC) \
	FIELD(STACK, stack, PUBLIC)

/* `error` is an errno, or 0. The event has no task, since the answer comes in an interrupt. */
#define FIELDS_TCP_OUTCOME(FIELD) FIELD(UINT, connection, PUBLIC) FIELD(UINT, error, PUBLIC)

#define EVENTS_TCP(EVENT) \
	EVENT(tcp_connect, FIELDS_TCP_CONNECT, SETS(connection, 1)) \
	EVENT(tcp_outcome, FIELDS_TCP_OUTCOME, ENDS(connection, 1))
