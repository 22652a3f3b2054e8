// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One question put to some captures. A report describes a pass, runs it, and receives spans; it can
 * run as many passes as it needs. What the last pass learned about the captures stays here.
 */
#pragma once

#include "analyze/query/default_filters.h"
#include "analyze/query/inputs.h"
#include "analyze/query/progress.h"
#include "analyze/query/query.h"
#include "replay/spans/functions.h"
#include "replay/spans/span.h"
#include "replay/stacks/enrich.h"

struct replay_module;

struct pass {
	u32 kinds;
	u64 fields; /* those that `span` reads: others may be absent, for replay skips their work */
	void *context;
	void (*span)(void *context, const struct span *span);
	/* Optional. It is called whenever reading may have to wait; false ends the pass. */
	bool (*pause)(void *context);
	/* Optional: sees each stack that the captures define, at least once. */
	void (*stack)(void *context, struct stack *stack);
	/* Optional: a module that is not registered, for what needs events and not spans. */
	const struct replay_module *listener;
	bool trees; /* each call comes with all that happened beneath it */
	bool unfiltered; /* neither -f nor the tests apply */
	bool optional; /* it is no failure if the captures lack these kinds or the -f functions */
	bool again; /* another pass may follow, so a pipe must be copied */
};

/* A condition that every span must meet to reach a report. */
struct span_test {
	bool (*passes)(void *context, const struct span *span);
	void (*release)(void *context); /* optional */
	void *context;
	u64 fields; /* those that it reads */
};

struct tally {
	const char *what;
	u64 count;
};

struct analysis {
	const struct query *query;
	struct vocabulary vocabulary;
	struct inputs inputs;
	VEC(struct span_test) tests;
	struct apart apart;
	struct functions functions;
	struct enricher enricher;
	struct progress progress;
	struct strings notes;
	struct strings input_faults; /* warnings about an input that is no capture; owned */
	/* Of the last pass. */
	VEC(struct capture *) captures;
	VEC(struct tally) tallies;
	u32 kinds; /* those that it asked for */
	bool stopped; /* a report sets this when it has seen enough */
};

/* @analysis starts as all zeros, and must be released even if this fails. */
bool analysis_init(struct analysis *analysis, const struct query *query, struct error *err);
void analysis_release(struct analysis *analysis);

/* Replays each capture in turn, within --time. */
bool analysis_run(struct analysis *analysis, const struct pass *pass, struct error *err);

/* The one place where spans are accepted or refused. */
static inline bool analysis_accepts(const struct analysis *analysis, const struct span *span)
{
	for (size_t i = 0; i < analysis->tests.count; i++)
		if (!analysis->tests.items[i].passes(analysis->tests.items[i].context, span))
			return false;
	return true;
}

/* A sentence for the foot of the report. It may hold names from a capture; repeats are dropped. */
void analysis_note(struct analysis *analysis, const char *format, ...) PRINTF_LIKE(2, 3);

/* Counts something over a pass, for a note that reads "@what: 12". @what is a constant. */
void analysis_tally(struct analysis *analysis, const char *what, u64 count);

/* The sum over the captures. */
u64 analysis_duration_ns(const struct analysis *analysis);

/* The kinds that any of the captures recorded. */
u32 analysis_recorded_kinds(const struct analysis *analysis);

/* "boot.krec", or "these captures". */
const char *analysis_label(const struct analysis *analysis);
