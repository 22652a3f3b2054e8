// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The thread that feeds the writer in order of time. It names and shows to observers the events
 * that need that, and passes the plain ones on by the block; see record/ring/triage.h.
 */
#pragma once

#include "format/writer.h"
#include "record/console.h"
#include "record/judge/judge.h"
#include "record/naming/kallsyms.h"
#include "record/naming/userstacks/userstacks.h"
#include "record/ring/drain.h"

struct pipeline;

/* Sees each event of one type before it is written, on the pipeline's thread. False drops it. */
struct observer {
	enum event_type type;
	bool (*observe)(void *context, struct pipeline *pipeline, struct event *event);
	void *context;
};

struct observers {
	VEC_MEMBERS(struct observer);
};

struct pipeline_options {
	struct drain *drain;
	struct writer_options
		writer; /* events from before its start are carried into the capture */
	u64 rotate_ns, rotate_bytes; /* when to go on with a new capture, or 0 */
	struct judge_options judging; /* it is used if it has a filter or a trigger */
	u64 quiet_flush_ns; /* if not 0, how often to close a chunk that has no events */
	struct names *names;
	struct userstacks *userstacks;
	struct kallsyms_once *kallsyms;
	const struct observers *observers;
	struct console *console;
	int failed_fd; /* an eventfd that is signalled when the capture cannot be written */
};

/* From here on, the pool of names and the user stacks belong to its thread. */
struct pipeline *pipeline_start(const struct pipeline_options *options, struct error *err);

/* After drain_stop(): waits until the capture is complete, or reports why it is not. */
bool pipeline_finish(struct pipeline *pipeline, struct error *err);
void pipeline_free(struct pipeline *pipeline);

struct pipeline_totals {
	u64 events, bytes;
	u64 lost; /* for any cause, of which these are two: */
	u64 lost_in_rings, shed;
	struct trigger_totals triggers;
};

/* Any thread may ask. */
struct pipeline_totals pipeline_totals(const struct pipeline *pipeline);

/* Once it has finished: without the losses past the first @chunks, where --max-size ended the
 * capture. */
struct pipeline_totals pipeline_totals_until(const struct pipeline *pipeline, u64 chunks);

/* For observers: the pool, and a way to write an event, of the same time, before the observed one.
 */
struct names *pipeline_names(const struct pipeline *pipeline);
void pipeline_emit(struct pipeline *pipeline, const struct event *event);
/* For observers: a span whose only event, of the type @info, comes at its end has begun. */
void pipeline_enclose(struct pipeline *pipeline, const struct event *moment,
		      const struct event_info *info);

/* For an observer of records that have more than their event: what names the rest, and its end. */
struct naming *pipeline_naming(struct pipeline *pipeline);
size_t pipeline_record_bytes(const struct pipeline *pipeline);
