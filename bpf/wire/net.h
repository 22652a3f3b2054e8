// SPDX-License-Identifier: GPL-2.0-or-later
/* What the source `net` is told about system calls. */
#pragma once

#define NET_SYSCALL_NUMBERS 512

/* What a system call does with the descriptor that is its first argument. */
enum net_call {
	NET_NONE,
	NET_SENDS,
	NET_RECEIVES,
	NET_CLOSES,
	NET_ACCEPTS,
	NET_BINDS,
};
