// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of a command: the question, the inputs, and the result of the last pass over them. */
#pragma once

#include "analyze/query/inputs.h"
#include "analyze/query/result.h"
#include "analyze/query/selector.h"
#include "analyze/render/progress.h"
#include "replay/replay.h"

struct analysis {
	const struct query *query;
	struct selector selector;
	struct inputs inputs;
	struct pass_result result;

	struct replay_tables *tables; /* they must outlast it, and whatever its passes filled */
	struct strings notes;
	struct progress progress;
	unsigned lent_threads; /* of the spare ones, to a twin or by one */
	bool has_damaged_input; /* that is no capture */
};

/*
 * Finds the inputs, and resolves @query in their schema. @analysis starts as all zeros but for
 * `tables`, and must be released even if this fails. @default_kinds is as for query_resolve().
 */
bool analysis_init(struct analysis *analysis, struct query *query, const char *default_kinds,
		   struct error *err);

/* Then sets up --filter, the default filters for enum command_habit, and by a pass --during. */
bool analysis_select(struct analysis *analysis, u32 habits, struct error *err);

/* Whether other threads may replay for it, if they need these @fields. */
bool analysis_can_be_shared(const struct analysis *analysis, const struct field_set *fields);

void analysis_release(struct analysis *analysis);

/* @tables starts as all zeros, and must be released even if this fails. */
bool tables_init(struct replay_tables *tables, const struct query *query, struct error *err);

/* A sentence for the foot of the report. It may hold names from a capture; repeats are dropped. */
void analysis_note(struct analysis *analysis, const char *format, ...) PRINTF_LIKE(2, 3);

/* "boot.krec", or "these captures". */
const char *analysis_label(const struct analysis *analysis);
