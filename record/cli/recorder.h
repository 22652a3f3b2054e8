// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of krec: its parts, and what sources may ask of it. */
#pragma once

#include "base/units.h"
#include "record/cli/command.h"
#include "record/cli/signals.h"
#include "record/console.h"
#include "record/output/output.h"
#include "record/output/pipeline.h"
#include "record/output/retention.h"
#include "record/scope/scope.h"
#include "record/sources/source.h"

struct recorder_options {
	const char *output;
	u64 duration_ns; /* or 0 */
	u64 buffer_bytes; /* or 0 */
	struct strings source_lists;
	bool quiet, verbose, walks_every_stack;
	bool without_args; /* COMMAND's arguments stay out of the facts too */
	char *const *argv; /* krec's own */
};

struct recorder {
	struct recorder_options options;
	struct scope scope;
	struct source_uses sources;
	struct console console;
	struct command command;
	struct output output;
	struct retention retention;
	struct loader loader;
	struct rings rings;
	struct drain *drain;
	struct pipeline *pipeline;
	struct names names; /* only the pipeline thread uses these while it runs */
	struct userstacks *userstacks;
	struct kallsyms_once kallsyms;
	struct observers observers;
	struct signals signals;
	int failed_fd, clock_fd;
	u64 start_ns, end_ns;
	u64 misses_read_ns;
};

/* When -d ends the recording, which has started. */
static inline u64 recorder_deadline_ns(const struct recorder *recorder)
{
	return add_saturating(recorder->start_ns, recorder->options.duration_ns ?: UINT64_MAX);
}

/* Loads and attaches the chosen sources, and starts the capture. */
bool recorder_start(struct recorder *recorder, struct error *err);

/* The work of a few times a second. */
void recorder_tick(struct recorder *recorder);

/* Ends the recording; the output stays open. The probes stay until recorder_release(), which can
 * take long. */
bool recorder_stop(struct recorder *recorder, struct error *err);
void recorder_release(struct recorder *recorder);

/* For sources. From `attach` on, any thread may add a NOTE() or a fact. */
void recorder_note(struct recorder *recorder, const struct event *note);
void recorder_fact(struct recorder *recorder, const char *key, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Counts events that went missing between @from_ns and now. */
void recorder_lose(struct recorder *recorder, enum source_id source, enum loss_cause cause,
		   u64 count, u64 from_ns);

/* Says in the source's coverage what it cannot see. It replaces what was said before. */
void recorder_cover(struct recorder *recorder, enum source_id source, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Until the capture starts. */
void recorder_observe(struct recorder *recorder, struct observer observer);

/* Read on first use. Any thread may ask. */
const struct kallsyms *recorder_kallsyms(struct recorder *recorder);

/* Whether SIGINT or SIGTERM is waiting, so that a slow step can give up. */
bool recorder_interrupted(void);
