// SPDX-License-Identifier: GPL-2.0-or-later
/* How far a report can be trusted: the loss, damage and coverage of the last pass. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/output.h"

struct loss_summary {
	u64 by_cause[LOSS_CAUSE_COUNT];
	u64 events; /* of every cause but LOSS_DAMAGE */
	u64 damaged_chunks, gap_ns;
	bool cut, input_faults;
};

struct loss_summary loss_summarize(const struct analysis *analysis);

/* Whether the results come from a cut or damaged file, which is exit status 3. */
static inline bool loss_is_damage(const struct loss_summary *loss)
{
	return loss->cut || loss->input_faults || loss->damaged_chunks;
}

/* The sum over the captures; `note` is borrowed from the first that has one. */
struct coverage coverage_summarize(const struct analysis *analysis, enum source_id source);

/* Sentences, not yet escaped. Free them with list_release(). */
struct strings trust_warnings(const struct analysis *analysis);
struct strings trust_notes(const struct analysis *analysis);

/*
 * Around the body of every report that is one document. In JSON they make the outermost object,
 * with "loss", "coverage", "warnings" and "notes"; in text the notes form the foot.
 */
void report_begin(struct output *out);
void report_end(const struct analysis *analysis, struct output *out);
