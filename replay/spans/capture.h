// SPDX-License-Identifier: GPL-2.0-or-later
/* What a replay learned about one capture as a whole: its machine, its coverage and its loss. */
#pragma once

#include "format/reader.h"
#include "model/kind_set.h"
#include "model/sources.h"
#include "replay/spans/devices.h"
#include "replay/spans/vocabulary.h"

/*
 * Whether what was recorded around a loss is in doubt. The other causes cost single events,
 * whose absence the events around them show, or leave something out whole.
 */
static inline bool loss_can_hide_events(u64 cause)
{
	return cause == LOSS_RING || cause == LOSS_LATE || cause == LOSS_DAMAGE;
}

struct fact {
	struct text *key, *value;
};

struct coverage {
	bool mentioned, live, ever_live;
	u64 since_ns;
	u64 live_ns; /* within the window */
	u64 threshold_ns, one_in;
	struct text *note;
};

/* The recording machine's time of day was set to @unix_ns, @offset_ns into the capture. */
struct clock_step {
	u64 offset_ns, unix_ns;
};

struct clock_steps {
	VEC_MEMBERS(struct clock_step);
};

struct capture {
	struct vocabulary *vocabulary;
	struct text *name, *host;
	struct reader_status status;
	u64 length_ns; /* of all of it, or 0 while that is not known, as in a pipe */
	size_t operand; /* which word of the command line led to it */
	s64 offset_bytes; /* where it starts in its file, or -1 in a pipe */
	const struct replay *replay; /* while it is being replayed */
	u64 from_ns, to_ns; /* the window */
	u64 reached_ns; /* while it is being replayed: no event before this is still to come */
	bool read_to_end;
	bool is_excerpt; /* it ends with events that reach back into it */
	bool needs_past; /* replayed from a later segment, it may lack something from before that */
	bool redacted; /* private numbers read as 0, and are not known */
	bool sources_known;
	u32 sources; /* those recorded; every one until `sources_known` */
	struct kinds declared; /* the kinds that it declares itself */
	VEC(struct fact) facts;
	struct clock_steps clock_steps; /* those after its start */
	struct devices devices;
	VEC(struct event_cgroup) cgroups; /* the latest about each, with its texts held */
	struct coverage coverage[SOURCE_ANY + 1];
	u64 lost[SOURCE_ANY + 1][LOSS_CAUSE_COUNT];
	u64 burst_ns, bursts;
	u64 gap_ns; /* hidden by damage */
	u64 unknown_events; /* of types that are neither built in nor declared */
	bool has_goroutines, has_uncalibrated_calls, has_rough_calls;
};

/* The kinds that it recorded. */
struct kinds capture_kinds(const struct capture *capture);

/* NULL if the capture does not state it. */
struct text *capture_fact(const struct capture *capture, const char *key);
bool capture_fact_number(const struct capture *capture, const char *key, u64 *out);

/* "20 ms of CPU in every 100 ms". The caller frees it. */
char *quota_describe(u64 limit_ns, u64 period_ns);

/* Events that @source lost, and that all of them lost. */
u64 capture_lost_by(const struct capture *capture, size_t source);
u64 capture_lost(const struct capture *capture);

static inline u64 capture_duration_ns(const struct capture *capture)
{
	return capture->to_ns > capture->from_ns ? capture->to_ns - capture->from_ns : 0;
}

/* Whether its end is missing, as far as it was read. */
static inline bool capture_is_cut(const struct capture *capture)
{
	return capture->read_to_end && !capture->status.ended;
}

void capture_free(struct capture *capture);
