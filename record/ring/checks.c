// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/ring/checks.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/units.h"
#include "record/load/preempt_count.h"

#define CLOCK_TRIES 8
#define TIMER_US 200
#define TIMER_TRIES 1000

static const volatile struct checks *checks_of(const struct rings *rings)
{
	return &rings->readers.items[0].ring->checks;
}

static bool program_run(const struct loader *loader, const char *name)
{
	LIBBPF_OPTS(bpf_test_run_opts, options);

	return !bpf_prog_test_run_opts(loader_fd(loader, name), &options);
}

void checks_align_clock(const struct loader *loader, const struct rings *rings)
{
	u64 narrowest_ns = UINT64_MAX, shift_ns = 0;

	for (int try = 0; try < CLOCK_TRIES; try++) {
		u64 before_ns = clock_now_ns();

		if (!program_run(loader, "krec_checks_clock"))
			return;
		u64 width_ns = clock_now_ns() - before_ns;
		u64 ahead_ns = checks_of(rings)->now_ns - before_ns;

		if (ahead_ns <= width_ns)
			return;
		if (width_ns < narrowest_ns) {
			narrowest_ns = width_ns;
			shift_ns = ahead_ns - width_ns / 2;
		}
	}
	clock_shift((s64)shift_ns);
}

/* A timer's program always runs in an interrupt. Without the right to start one, nothing runs. */
static void interrupt_await(const struct loader *loader, const volatile struct checks *checks)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(timer),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = TIMER_US * NS_PER_US };
	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &timer, -1, sched_getcpu(), -1,
					 PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, loader_fd(loader, "krec_checks_interrupt")))
		return;
	for (int try = 0; try < TIMER_TRIES && !checks->preempt_counts[CHECKED_INTERRUPT]; try++)
		usleep(TIMER_US);
}

bool checks_context_holds(const struct loader *loader, const struct rings *rings)
{
	const volatile struct checks *checks = checks_of(rings);

	program_run(loader, "krec_checks_task");
	interrupt_await(loader, checks);
	return preempt_counts_agree(&loader->context, checks->preempt_counts[CHECKED_TASK],
				    checks->preempt_counts[CHECKED_INTERRUPT]);
}

bool checks_tracepoints_preemptible(const struct loader *loader, const struct rings *rings)
{
	/* The system call that closes the link passes the tracepoint. */
	close(bpf_raw_tracepoint_open(NULL, loader_fd(loader, "krec_checks_tracepoint")));
	return !(checks_of(rings)->preempt_counts[CHECKED_TRACEPOINT] & PREEMPT_DEPTH_MASK);
}
