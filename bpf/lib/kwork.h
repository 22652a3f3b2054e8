// SPDX-License-Identifier: GPL-2.0-or-later
/* The waits before softirqs and work items. */
#pragma once

#include "bpf/lib/task.h"

#define SOFTIRQ_VECTORS 16

/* When each softirq that is pending on a CPU was first raised, or 0. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, SOFTIRQ_VECTORS);
	__type(key, u32);
	__type(value, u64);
} softirq_raises SEC(".maps");

static __always_inline u64 *softirq_raised(u32 vector)
{
	return bpf_map_lookup_elem(&softirq_raises, &vector);
}

/* For a softirq that starts to run. */
static __always_inline u64 softirq_take_raise(u32 vector)
{
	u64 *raised_ns = SOURCE_ON(kwork) ? softirq_raised(vector) : NULL;

	return raised_ns ? __sync_lock_test_and_set(raised_ns, 0) : 0;
}

/* The field `delay_ns`, where 0 is unknown, as it is for @since_ns. */
static __always_inline u64 delay_until(const struct event *event, u64 since_ns)
{
	if (!since_ns)
		return 0;
	return event->time_ns > since_ns ? event->time_ns - since_ns : 1;
}
