// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests spans while they are recorded: for the part of --filter that the kernel cannot decide, and
 * for --trigger. It runs kanalyze's own replay on the pipeline's thread, so that a span has the
 * same fields here as it will have there.
 */
#pragma once

#include "filters/filter.h"
#include "format/event_types.h"

/* How long events wait for their span to end. After that they are kept, whatever it comes to. */
#define JUDGE_WAIT_NS (10 * NS_PER_S)

struct judge;
struct replay_tables;

struct judge_options {
	struct replay_tables *tables; /* its pool is the pipeline's */
	struct filter *filter; /* NULL if all is kept */
	u32 tested, passing; /* see grouping.h */
	struct filter *trigger; /* or NULL */
	u64 trigger_interval_ns;
};

/* Refuses a filter that reads what cannot be known while recording. */
bool judge_check(const struct filter *filter, bool has_tracepoints, struct error *err);

/* The events that are kept go to @write. */
struct judge *judge_new(const struct judge_options *options, u64 start_ns,
			void (*write)(void *context, const struct event *event), void *context);
void judge_add(struct judge *judge, const struct event *event);

/* A span whose only event, of the type @info, comes at its end has begun at @moment. */
void judge_enclose(struct judge *judge, const struct event *moment, const struct event_info *info);

/* All events before @watermark_ns have been added. Returns the time before which all are written.
 */
u64 judge_advance(struct judge *judge, u64 watermark_ns);

/* Writes all that is left. Only judge_triggers() and judge_free() may follow. */
void judge_finish(struct judge *judge, u64 end_ns);
void judge_free(struct judge *judge);

struct trigger_totals {
	u64 latest_ns; /* when it last fired, or 0 */
	u64 fired, suppressed;
};

/* Any thread may ask. */
struct trigger_totals judge_triggers(const struct judge *judge);
