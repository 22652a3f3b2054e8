// SPDX-License-Identifier: GPL-2.0-or-later
#include "bpf/wire/net.h"

#include <sys/syscall.h>

#include "base/units.h"
#include "record/load/kernel_enums.h"
#include "record/sources/addresses.h"
#include "record/sources/recording.h"
#include <bpf/bpf.h>
#include <inttypes.h>
#include <time.h>

#define TOTALS_PERIOD_NS (5 * NS_PER_S)
#define REASON_PREFIX "SKB_DROP_REASON_"
#define REASONS_KEPT 256
#define DROP_ARGUMENTS_WITH_SOCKET 4

struct net_source {
	const struct btf *kernel_types;
	const char
		*reasons[REASONS_KEPT]; /* those met so far; only the pipeline thread uses them */
	u64 totals_ns;
};

static bool net_prepare(void *self UNUSED, struct recording *recording, struct error *err UNUSED)
{
	recording_cover(
		recording, SOURCE_net,
		"it cannot see the requests of io_uring, splice, socket pairs, datagrams or 32-bit programs, "
		"and takes those that are sent together for one.");
	return true;
}

static void reason_set(struct loader *loader, const char *variable, const char *reason)
{
	loader_set(loader, variable, &(u32){ (u32)kernel_enum_value(loader->kernel_types, reason) },
		   sizeof(u32));
}

static bool net_configure(void *self UNUSED, struct recording *recording, struct error *err UNUSED)
{
	static const u8 calls[NET_SYSCALL_NUMBERS] = {
		[SYS_write] = NET_SENDS,      [SYS_writev] = NET_SENDS,
		[SYS_sendto] = NET_SENDS,     [SYS_sendmsg] = NET_SENDS,
		[SYS_sendfile] = NET_SENDS,   [SYS_read] = NET_RECEIVES,
		[SYS_readv] = NET_RECEIVES,   [SYS_recvfrom] = NET_RECEIVES,
		[SYS_recvmsg] = NET_RECEIVES, [SYS_close] = NET_CLOSES,
		[SYS_accept] = NET_ACCEPTS,   [SYS_accept4] = NET_ACCEPTS,
		[SYS_bind] = NET_BINDS,
	};

	struct loader *loader = &recording->loader;
	const bool names_socket =
		loader_tracepoint_arguments(loader, "kfree_skb") >= DROP_ARGUMENTS_WITH_SOCKET;
	struct timespec jiffy;

	clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
	loader_set(loader, "net_calls", calls, sizeof(calls));
	loader_set(loader, "net_jiffy_ns", &(u64){ (u64)jiffy.tv_nsec }, sizeof(u64));
	loader_set(loader, "net_drops_name_socket", &names_socket, sizeof(names_socket));
	reason_set(loader, "net_not_dropped", "SKB_NOT_DROPPED_YET");
	reason_set(loader, "net_consumed", "SKB_CONSUMED");
	reason_set(loader, "net_no_socket", REASON_PREFIX "NO_SOCKET");
	return true;
}

/* A subsystem's own reasons are in its module, and stay numbers. */
static bool drop_observe(void *self, struct pipeline *pipeline, struct event *event)
{
	struct net_source *source = self;
	struct event_packet_drop *drop = (struct event_packet_drop *)event;
	struct names *names = pipeline_names(pipeline);
	const char *name = NULL;

	if (drop->code < REASONS_KEPT) {
		const char **kept = &source->reasons[drop->code];

		name = *kept = *kept
				       ?: kernel_enum_name(source->kernel_types, "skb_drop_reason",
							   (long long)drop->code);
	}

	AUTO_FREE char *reason = name && !strncmp(name, REASON_PREFIX, strlen(REASON_PREFIX))
					 ? xstrdup(name + strlen(REASON_PREFIX))
					 : xasprintf("REASON_%" PRIu64, drop->code);

	drop->reason = text_from(names, reason);
	address_spell(names, &drop->saddr);
	address_spell(names, &drop->daddr);
	return true;
}

static bool net_attach(void *self, struct recording *recording, struct error *err UNUSED)
{
	((struct net_source *)self)->kernel_types = recording->loader.kernel_types;
	recording_observe(recording, (struct observer){ EVENT_packet_drop, drop_observe, self });
	return true;
}

static void net_start(void *self UNUSED, struct recording *recording)
{
	struct error err;

	if (!loader_iterate(&recording->loader, "krec_net_found", &err))
		console_say(&recording->console,
			    "sockets that are already open appear only once they are used");
}

static void program_run(const struct recording *recording, const char *name)
{
	LIBBPF_OPTS(bpf_test_run_opts, options);

	bpf_prog_test_run_opts(loader_fd(&recording->loader, name), &options);
}

static void net_stop(void *self, struct recording *recording)
{
	program_run(recording, "krec_net_listeners");
	program_run(recording, "krec_net_totals");
	((struct net_source *)self)->totals_ns = clock_now_ns();
}

static void net_tick(void *self, struct recording *recording)
{
	if (clock_now_ns() - ((struct net_source *)self)->totals_ns >= TOTALS_PERIOD_NS)
		net_stop(self, recording);
	else
		program_run(recording, "krec_net_listeners");
}

const struct source net_source = {
	.id = SOURCE_net,
	.state_bytes = sizeof(struct net_source),
	.prepare = net_prepare,
	.configure = net_configure,
	.attach = net_attach,
	.start = net_start,
	.tick = net_tick,
	.stop = net_stop,
};
