// SPDX-License-Identifier: GPL-2.0-or-later
/* A timer on each CPU. It needs no hardware counters, and its period is exact. */
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/units.h"
#include "record/sources/recording.h"

#define DEFAULT_HZ 99
/* The kernel's timer has a period of at least 10 us. */
#define MAX_HZ 100000

struct cpu_source {
	u64 hz;
	VEC(int) timers; /* by CPU, or -1 */
};

static const struct option_spec cpu_options[] = {
	{ "frequency", 'F', "HZ", "samples a second on each CPU (default 99)",
	  INTO_AS(option_positive, struct cpu_source, hz) },
	{ 0 },
};

static u64 period_ns(const struct cpu_source *source)
{
	return NS_PER_S / source->hz;
}

static void rate_choose(struct cpu_source *source, struct recording *recording)
{
	AUTO_FREE char *text = file_read_string("/proc/sys/kernel/perf_event_max_sample_rate");
	u64 limit = text ? strtoull(text, NULL, 10) : MAX_HZ;

	limit = MIN(MAX(limit, 1), MAX_HZ);
	source->hz = source->hz ?: DEFAULT_HZ;
	if (source->hz <= limit)
		return;
	console_say(&recording->console,
		    "sampling at %" PRIu64 " Hz, not %" PRIu64
		    ": that is the limit of sysctl kernel.perf_event_max_sample_rate",
		    limit, source->hz);
	source->hz = limit;
}

static int timer_open(const struct cpu_source *source, u32 cpu)
{
	struct perf_event_attr timer = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(timer),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns(source),
		.disabled = 1,
		.exclude_idle = 1,
	};

	return (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool timer_start(int timer, const struct loader *loader)
{
	return !ioctl(timer, PERF_EVENT_IOC_SET_BPF, loader_fd(loader, "krec_cpu_sample")) &&
	       !ioctl(timer, PERF_EVENT_IOC_ENABLE, 0);
}

static bool cpu_prepare(void *self, struct recording *recording, struct error *err)
{
	struct cpu_source *source = self;

	rate_choose(source, recording);
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		vec_push(&source->timers, -1);
		if (!scope_has_cpu(&recording->scope, (u64)cpu))
			continue;
		source->timers.items[cpu] = timer_open(source, (u32)cpu);
		if (source->timers.items[cpu] >= 0 || errno == ENODEV) /* the CPU is offline */
			continue;
		if (errno != EACCES && errno != EPERM)
			return fail_errno(err, "cannot start a timer on CPU %d", cpu);
		return fail(
			err, ERR_UNSUPPORTED,
			"no permission for timer samples; that takes root, or sysctl kernel.perf_event_paranoid=2");
	}
	return true;
}

static bool cpu_configure(void *self, struct recording *recording, struct error *err UNUSED)
{
	u64 period = period_ns(self);

	loader_set(&recording->loader, "cpu_period_ns", &period, sizeof(period));
	return true;
}

static bool cpu_attach(void *self, struct recording *recording, struct error *err)
{
	struct cpu_source *source = self;

	vec_each(&source->timers, timer)
		if (*timer >= 0 && !timer_start(*timer, &recording->loader))
			return fail_errno(err, "cannot attach to a timer");
	recording_fact(recording, "sample_hz", "%" PRIu64, source->hz);
	return true;
}

/* What the CPU ran meanwhile is not known, so every sample that was due counts as lost. */
static void cpu_online(void *self, struct recording *recording, u32 cpu, u64 since_ns)
{
	struct cpu_source *source = self;
	int *timer = &source->timers.items[cpu];

	if (!scope_has_cpu(&recording->scope, cpu))
		return;
	guard_close(timer);
	*timer = timer_open(source, cpu);
	if (*timer < 0 ? errno != ENODEV : !timer_start(*timer, &recording->loader))
		recording_cover(recording, SOURCE_cpu,
				"CPU %u came online and could not be sampled (%s).", cpu,
				strerror(errno));
	recording_lose(recording, SOURCE_cpu, LOSS_UNSAMPLED,
		       (clock_now_ns() - since_ns) / period_ns(source), since_ns);
}

static char *cpu_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k cpu", capture);
}

static void cpu_release(void *self, struct recording *recording UNUSED)
{
	struct cpu_source *source = self;

	vec_each(&source->timers, timer)
		guard_close(timer);
	vec_release(&source->timers);
}

const struct source cpu_source = {
	.id = SOURCE_cpu,
	.by_default = true,
	.attach_last = true,
	.options = cpu_options,
	.state_bytes = sizeof(struct cpu_source),
	.prepare = cpu_prepare,
	.configure = cpu_configure,
	.attach = cpu_attach,
	.cpu_online = cpu_online,
	.suggest = cpu_suggest,
	.release = cpu_release,
};
