// SPDX-License-Identifier: GPL-2.0-or-later
/* What a pass learned about one capture as a whole: its machine, its coverage and its loss. */
#pragma once

#include "analyze/query/window.h"
#include "format/reader.h"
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
	u64 live_ns; /* within the analyzed time */
	u64 threshold_ns, one_in;
	struct text *note;
};

struct capture {
	struct vocabulary *vocabulary;
	struct text *name, *host;
	struct reader_status status;
	u64 expected_ns; /* how long the analyzed time will turn out to be; 0 for a pipe */
	u64 from_ns, to_ns; /* the analyzed time: all of it, or what --time leaves */
	bool read_to_end;
	bool redacted; /* private numbers read as 0, and are not known */
	bool sources_known;
	u32 sources; /* those recorded; every one until `sources_known` */
	VEC(struct fact) facts;
	struct clock_steps clock_steps; /* those after its start */
	struct devices devices;
	struct coverage coverage[SOURCE_COUNT];
	u64 lost[SOURCE_COUNT + 1][LOSS_CAUSE_COUNT]; /* the last row is for any other source */
	u64 burst_ns, bursts;
	u64 gap_ns; /* hidden by damage */
};

/* SOURCE_COUNT for a name that is none of them. */
enum source_id source_find(const char *name, size_t length);

/* NULL if the capture does not state it. */
struct text *capture_fact(const struct capture *capture, const char *key);
bool capture_fact_number(const struct capture *capture, const char *key, u64 *out);

/* Events that @source lost, where SOURCE_COUNT stands for any other; and that all of them lost. */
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
