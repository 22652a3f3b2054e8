// SPDX-License-Identifier: GPL-2.0-or-later
/* Corrected times: those of measured calls, less the cost of measuring. */
#pragma once

#include "analyze/aggregate/stats.h"
#include "analyze/query/analysis.h"

static inline bool field_is_corrected(const struct field_info *field)
{
	return field == FIELD_OF(corrected) || field == FIELD_OF(corrected_self);
}

/* `corrected` for kinds that all have it, and otherwise `duration`. */
const struct field_info *best_duration_field(struct kinds kinds);

/* What it adds to a total of `corrected`: as with `counted`, a recursive call adds nothing. */
static inline u64 span_corrected_counted_ns(const struct span *span, struct value corrected)
{
	return MIN(corrected.bits, span_counted_ns(span));
}

/* @amount, with the mean of the others for each of the spans of @stats that lack the value. */
u64 corrected_total_ns(const struct stats *stats, u64 amount);

/* Says that times are corrected, or why they are not. @raw is the way to the others, or NULL. */
void correction_note(struct analysis *analysis, const char *raw);

struct summary;

/* The same where @summary has such times, if only under the `corrected_` keys. */
void summary_correction_note(const struct summary *summary, struct analysis *analysis);

/* The parts of correction_note() that warn of a correction that is rough, or plainly too large. */
void roughness_note(struct analysis *analysis);
void overcorrection_note(struct analysis *analysis);
