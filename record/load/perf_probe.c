// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/perf_probe.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/file.h"

/* Where format/retprobe and format/ref_ctr_offset put them. */
#define CONFIG_RETURN_PROBE 1
#define CONFIG_SEMAPHORE_SHIFT 32

int perf_probe_type(const char *name)
{
	AUTO_FREE char *text = file_read_string("/sys/bus/event_source/devices/%s/type", name);

	return text ? (int)strtol(text, NULL, 10) : -1;
}

int perf_event_link(int event, int program, u64 cookie)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);

	return event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, &options);
}

int perf_probe_link(const struct perf_probe *probe, int program)
{
	struct perf_event_attr place = {
		.type = (u32)perf_probe_type(probe->path ? "uprobe" : "kprobe"),
		.size = sizeof(place),
		.config = (probe->is_return ? CONFIG_RETURN_PROBE : 0) |
			  probe->semaphore << CONFIG_SEMAPHORE_SHIFT,
		.config1 = (uintptr_t)(probe->path ?: probe->function),
		.config2 = probe->place,
	};
	AUTO_CLOSE int event = program < 0 ? -1
					   : (int)syscall(SYS_perf_event_open, &place, -1,
							  sched_getcpu(), -1, PERF_FLAG_FD_CLOEXEC);

	return perf_event_link(event, program, probe->cookie);
}
