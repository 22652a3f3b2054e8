// SPDX-License-Identifier: GPL-2.0-or-later
#include "bpf/wire/net.h"

#include <sys/syscall.h>

#include "record/sources/recording.h"

static bool net_prepare(void *self UNUSED, struct recording *recording, struct error *err UNUSED)
{
	recording_cover(
		recording, SOURCE_net,
		"it cannot see io_uring, splice, socket pairs, datagrams or 32-bit programs, "
		"and takes requests that are sent together for one.");
	return true;
}

static bool net_configure(void *self UNUSED, struct recording *recording, struct error *err UNUSED)
{
	static const u8 calls[NET_SYSCALL_NUMBERS] = {
		[SYS_write] = NET_SENDS,      [SYS_writev] = NET_SENDS,
		[SYS_sendto] = NET_SENDS,     [SYS_sendmsg] = NET_SENDS,
		[SYS_sendfile] = NET_SENDS,   [SYS_read] = NET_RECEIVES,
		[SYS_readv] = NET_RECEIVES,   [SYS_recvfrom] = NET_RECEIVES,
		[SYS_recvmsg] = NET_RECEIVES, [SYS_close] = NET_CLOSES,
	};

	loader_set(&recording->loader, "net_calls", calls, sizeof(calls));
	return true;
}

const struct source net_source = {
	.id = SOURCE_net,
	.prepare = net_prepare,
	.configure = net_configure,
};
