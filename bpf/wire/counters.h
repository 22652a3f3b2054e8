// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder and the source `counters` share. */
#pragma once

#include "model/events.h"

struct counters_settings {
	u32 count;
	u32 cpus; /* counter N of a CPU is element N * cpus + CPU of `counters_events` */
	u32 switches; /* which counter is context-switches, or COUNTERS_MAX */
	u32 knows_pauses; /* the kernel lets these programs call bpf_perf_event_read_value() */
};

/* Readings or their differences, laid out as the fields of a `counts` event. */
struct counts {
	u64 time_ns;
	u64 values[COUNTERS_MAX];
	u64 paused_ns[COUNTERS_MAX];
};

/* The elements of the per-CPU map `counters_readings`. */
enum reading {
	READING_LAST_SWITCH,
	READING_PROGRAM_ENTRY,
	READING_PROGRAM_SUM,
	READING_COUNT,
};
