// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `memory`. The kernel's own counter of major faults calls the program for those. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/load/perf_probe.h"
#include "record/sources/recording.h"

#define SHORT_DIRTY_TRACEPOINT_ARGUMENTS 8

struct memory_source {
	VEC(int) links; /* by CPU, or -1 */
};

static bool memory_configure(void *self UNUSED, struct recording *recording,
			     struct error *err UNUSED)
{
	struct loader *loader = &recording->loader;
	const bool is_named = sources_find(&recording->sources, SOURCE_memory)->named;
	const bool sees_starts = is_named && loader_has_tracepoint(loader, "page_fault_user");
	/* "writeback: let trace_balance_dirty_pages() take struct dtc as parameter" (6.15) */
	const bool is_short = loader_tracepoint_arguments(loader, "balance_dirty_pages") ==
			      SHORT_DIRTY_TRACEPOINT_ARGUMENTS;

	bpf_program__set_autoload(loader_program(loader, "krec_memory_user_fault"), sees_starts);
	bpf_program__set_autoload(loader_program(loader, "krec_memory_kernel_fault"), sees_starts);
	loader_set(loader, "memory_is_named", &is_named, sizeof(is_named));
	loader_set(loader, "memory_sees_fault_starts", &sees_starts, sizeof(sees_starts));
	loader_set(loader, "memory_pause_is_seventh", &is_short, sizeof(is_short));
	return true;
}

static void faults_watch(void *self, struct recording *recording, u32 cpu, u64 since_ns UNUSED)
{
	int *link = &((struct memory_source *)self)->links.items[cpu];
	struct perf_event_attr faults = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(faults),
		.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
	};

	if (!scope_has_cpu(&recording->scope, cpu))
		return;

	AUTO_CLOSE int event =
		(int)syscall(SYS_perf_event_open, &faults, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	guard_close(link);
	*link = event < 0 ? -1
			  : perf_event_link(event,
					    loader_fd(&recording->loader, "krec_memory_fault"), 0);
	if (*link < 0 && errno != ENODEV) /* which is for a CPU that is offline */
		recording_cover(
			recording, SOURCE_memory,
			"it cannot see faults, since perf's counter of them is refused (%s).",
			strerror(errno));
}

static bool memory_attach(void *self, struct recording *recording, struct error *err UNUSED)
{
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		vec_push(&((struct memory_source *)self)->links, -1);
		faults_watch(self, recording, (u32)cpu, 0);
	}
	return true;
}

static char *memory_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k fault,reclaim --by kind,reason,comm", capture);
}

static void memory_release(void *self, struct recording *recording UNUSED)
{
	struct memory_source *source = self;

	vec_each(&source->links, link)
		guard_close(link);
	vec_release(&source->links);
}

const struct source memory_source = {
	.id = SOURCE_memory,
	.by_default = true,
	.state_bytes = sizeof(struct memory_source),
	.configure = memory_configure,
	.attach = memory_attach,
	.cpu_online = faults_watch,
	.suggest = memory_suggest,
	.release = memory_release,
};
