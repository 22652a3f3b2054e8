// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/machine.h"

#include <inttypes.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "record/cli/recorder.h"

bool cpu_is_online(u64 cpu)
{
	AUTO_FREE char *online =
		file_read_string("/sys/devices/system/cpu/cpu%" PRIu64 "/online", cpu);

	/* A CPU that cannot go offline has no such file. */
	return !online || *online != '0';
}

static u64 hotplug_time(const struct ring_reader *reader)
{
	return __atomic_load_n(&reader->ring->cpu.hotplug_ns, __ATOMIC_RELAXED);
}

void machine_cpus_follow(struct recorder *recorder)
{
	vec_each(&recorder->recording.rings.readers, reader) {
		if (hotplug_time(reader) == reader->hotplug_ns)
			continue;

		/* This waits until the CPU has taken all its steps. */
		bool online = cpu_is_online(reader->cpu);

		reader->hotplug_ns = hotplug_time(reader);
		if (!online)
			continue;
		vec_each(&recorder->recording.sources, use)
			if (use->on && use->source->cpu_online)
				use->source->cpu_online(use->self, &recorder->recording,
							reader->cpu, reader->hotplug_ns);
		userstacks_cpu_online(recorder->userstacks, reader->cpu, reader->hotplug_ns);
	}
}

int machine_clock_watch(void)
{
	const struct itimerspec never = { .it_value.tv_sec = INT64_MAX / NS_PER_S };
	int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);

	timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
	return fd;
}

void machine_clock_follow(struct recorder *recorder)
{
	struct timespec wall;
	u64 expirations;

	(void)!read(recorder->clock_fd, &expirations, sizeof(expirations));
	clock_gettime(CLOCK_REALTIME, &wall);
	recording_note(
		&recorder->recording,
		NOTE(clock_step, .unix_ns = (u64)wall.tv_sec * NS_PER_S + (u64)wall.tv_nsec));
}
