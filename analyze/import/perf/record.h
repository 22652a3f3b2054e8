// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of one record of a perf.data, whose layout depends on its event. */
#pragma once

#include "analyze/import/perf/file.h"

#define NO_CPU UINT32_MAX

struct perf_record {
	u32 type;
	u16 misc;
	struct cursor body;
	struct perf_event *event;
	u32 pid, tid, cpu;
	u64 time_ns;

	/* Only in a sample. */
	u64 address, period;
	struct cursor chain, raw, registers, stack;
	u64 registers_abi;
};

/* @file has an event. It fails if the record is too short for what it should hold. */
bool perf_record_parse(const struct perf_file *file, struct cursor bytes,
		       struct perf_record *record);
