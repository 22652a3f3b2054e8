// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/samples.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/sources/counters/events.h"

#define HARDWARE_HZ 997
#define CLOCK_PERIOD_NS (10 * NS_PER_MS)
/* The kernel's timer is never faster, whatever the samples claim. */
#define CLOCK_MIN_PERIOD_NS 10000

static bool is_clock(const struct counter_type *counter)
{
	return counter->type == PERF_TYPE_SOFTWARE && counter->config == PERF_COUNT_SW_CPU_CLOCK;
}

static bool has_address(const struct counter_type *counter)
{
	return strstr(counter->name, "-faults");
}

static void values_describe(struct named_event *event)
{
	arguments_push(&event->arguments,
		       (struct argument){ xstrdup("period"), NULL, FROM_COPY, LOOK_NUMBER,
					  offsetof(struct sample_values, period), sizeof(u64),
					  .is_public = true });
	if (has_address(event->counter))
		arguments_push(&event->arguments,
			       (struct argument){ xstrdup(ARGUMENT_PREFIX "address"),
						  xstrdup("the address that faulted"), FROM_COPY,
						  LOOK_HEX, offsetof(struct sample_values, address),
						  sizeof(u64) });
}

struct named_event *sample_parse(const char *text, struct error *err)
{
	const char *colon = strchrnul(text, ':');
	AUTO_FREE char *name = xstrndup(text, (size_t)(colon - text));
	const struct counter_type *counter = counter_type_find(name, err);
	u64 period = 0;

	if (!counter || (*colon && !option_positive(colon + 1, &period, err)))
		return NULL;
	if (period > INT64_MAX || (is_clock(counter) && period && period < CLOCK_MIN_PERIOD_NS)) {
		error_set(err, ERR_USAGE, "%s cannot have the period %" PRIu64 "%s", name, period,
			  is_clock(counter) ? "; a clock's is in nanoseconds, and at least 10000"
					    : "");
		return NULL;
	}
	struct named_event *event = named_event_new(HIT_SAMPLE, name);

	event->counter = counter;
	event->period = period
				?: is_clock(counter) ? CLOCK_PERIOD_NS
						     : counter->type == PERF_TYPE_SOFTWARE;
	event->summary =
		xstrdup("a sample of this counter, which stands for `period` of its events");
	event->is_exact = event->is_recorded = true;
	vec_push(&event->sites, (struct event_site){ .plan.takes_stack = true });
	values_describe(event);
	return event;
}

int sample_open(const struct named_event *event, u32 cpu, struct error *err)
{
	struct perf_event_attr counter = {
		.type = event->counter->type,
		.size = sizeof(counter),
		.config = event->counter->config,
		.sample_period = event->period ?: HARDWARE_HZ,
		.freq = !event->period,
		.sample_type = has_address(event->counter) ? PERF_SAMPLE_ADDR : 0,
		.exclude_idle = is_clock(event->counter),
	};
	const int fd =
		(int)syscall(SYS_perf_event_open, &counter, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	err->kind = ERR_NONE;
	if (fd < 0 && errno != ENODEV)
		counter_open_failed(event->counter, err);
	return fd;
}
