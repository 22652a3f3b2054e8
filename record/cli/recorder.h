// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of krec, and its parts. */
#pragma once

#include "base/units.h"
#include "record/cli/command.h"
#include "record/cli/judging.h"
#include "record/cli/signals.h"
#include "record/output/output.h"
#include "record/output/pipeline.h"
#include "record/output/retention.h"
#include "record/sources/recording.h"
#include "replay/replay.h"

struct recorder_options {
	const char *output;
	u64 duration_ns; /* or 0 */
	u64 buffer_bytes; /* or 0 */
	struct strings source_lists;
	bool quiet, walks_every_stack;
	char *const *argv; /* krec's own */
};

struct recorder {
	struct recorder_options options;
	struct recording recording;
	struct command command;
	struct output output;
	struct retention retention;
	struct pipeline *pipeline;
	struct judging judging;
	struct replay_tables
		tables; /* and its names: only the pipeline thread uses these while it runs */
	struct userstacks *userstacks;

	struct signals signals;
	int failed_fd, clock_fd;
	u64 end_ns, snapshots;
	u64 misses_read_ns;
};

/* When -d ends the recording, which has started. */
static inline u64 recorder_deadline_ns(const struct recorder *recorder)
{
	return add_saturating(recorder->recording.start_ns,
			      recorder->options.duration_ns ?: UINT64_MAX);
}

/* Loads and attaches the chosen sources, and starts the capture. */
bool recorder_start(struct recorder *recorder, struct error *err);

/* The work of a few times a second. */
void recorder_tick(struct recorder *recorder);

/* Ends the recording; the output stays open. The probes stay until recorder_release(), which can
 * take long. */
bool recorder_stop(struct recorder *recorder, struct error *err);
void recorder_release(struct recorder *recorder);
