// SPDX-License-Identifier: GPL-2.0-or-later
/* How far a report can be trusted: the loss, damage and coverage of the last pass. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/document.h"

struct loss_summary {
	u64 by_cause[LOSS_CAUSE_COUNT];
	u64 events; /* of every cause but LOSS_DAMAGE */
	u64 damaged_chunks, gap_ns;
	bool cut, input_faults;
};

/* Its key in JSON. */
const char *loss_cause_key(enum loss_cause cause);
struct loss_summary loss_summarize(const struct pass_result *result);

/* Whether the results come from a cut or damaged file, which is exit status 3. */
static inline bool loss_is_damage(const struct loss_summary *loss)
{
	return loss->cut || loss->input_faults || loss->damaged_chunks;
}

/* The sum over the captures; `note` is borrowed from the first that has one. */
struct coverage coverage_summarize(const struct pass_result *result, enum source_id source);

/* Sentences, not yet escaped. Free them with list_release(). */
struct strings trust_warnings(const struct analysis *analysis);
struct strings trust_notes(const struct analysis *analysis);

/*
 * Ends a report's document with what the last pass says about it: for programs "loss", "coverage",
 * "warnings" and "notes", and for people a foot.
 */
void report_end(const struct analysis *analysis, struct document *doc);
