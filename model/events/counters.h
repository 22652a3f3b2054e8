// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `counters`. The fact `counters` lists their names, with commas, in order. */
#pragma once

#define COUNTERS_MAX 8

#define FIELDS_PER_COUNTER(FIELD, name) \
	FIELD(UINT, name##0, PUBLIC) \
	FIELD(UINT, name##1, PUBLIC) \
	FIELD(UINT, name##2, PUBLIC) \
	FIELD(UINT, name##3, PUBLIC) \
	FIELD(UINT, name##4, PUBLIC) \
	FIELD(UINT, name##5, PUBLIC) \
	FIELD(UINT, name##6, PUBLIC) \
	FIELD(UINT, name##7, PUBLIC)

/*
 * What was counted in the last `elapsed_ns` of running. `paused_nsN` is how much of that time
 * counter N had to leave the hardware to others.
 */
#define FIELDS_COUNTS(FIELD) \
	FIELD(UINT, elapsed_ns, PUBLIC) \
	FIELDS_PER_COUNTER(FIELD, value) FIELDS_PER_COUNTER(FIELD, paused_ns)

/*
 * Another BPF program ran `runs` times, for `run_ns` in all, in the last `elapsed_ns`. The rest is
 * known only if `counted_ns`, the part of that time for which it was probed, is not 0.
 */
#define FIELDS_PROGRAM_COUNTS(FIELD) \
	FIELDS_COUNTS(FIELD) \
	FIELD(UINT, counted_ns, PUBLIC) \
	FIELD(UINT, program, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(UINT, runs, PUBLIC) \
	FIELD(UINT, run_ns, PUBLIC)

#define EVENTS_COUNTERS(EVENT) \
	EVENT(counts, FIELDS_COUNTS, STATELESS) \
	EVENT(program_counts, FIELDS_PROGRAM_COUNTS, STATELESS)
