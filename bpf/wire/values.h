// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's objects that the recorder turns into texts; see enum wire_form. */
#pragma once

#include "model/event.h"

#define SOCKET_ADDRESS_BYTES 112

/* Addresses and `peer_port` are in the network's order. */
struct wire_socket {
	u64 inode, peer_inode;
	u32 peer_pid; /* of a Unix socket, where that matters */
	u16 family, type, protocol, port, peer_port, name_bytes;
	u8 address[16], peer_address[16];
	char name[SOCKET_ADDRESS_BYTES]; /* of a Unix socket, or of its peer */
};
