// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/correction.h"

#include "analyze/aggregate/summary.h"
#include "base/units.h"

#define OVERCORRECTED_PART 4
#define SURPLUS_PART 20

const struct field_info *best_duration_field(struct kinds kinds)
{
	return kinds_are(kinds, PROPERTY_NESTS) ? FIELD_OF(corrected) : FIELD_OF(duration);
}

u64 corrected_total_ns(const struct stats *stats, u64 amount)
{
	u64 known = stats->all.count - stats->uncorrectable;

	return known ? (u64)((unsigned __int128)amount * stats->all.count / known) : 0;
}

void roughness_note(struct analysis *analysis)
{
	vec_each(&analysis->result.captures, capture)
		if ((*capture)->has_rough_calls)
			return analysis_note(
				analysis,
				"Warning: calls in the first second ran with every function probed, at a cost "
				"that varies on this kernel, so their corrected times can be many times too high. "
				"Record again with: --no-wide --from %s",
				(*capture)->name->bytes);
}

void overcorrection_note(struct analysis *analysis)
{
	vec_each(&analysis->tables->functions.all, function) {
		const struct call_counts *counts = &(*function)->counts;

		if (counts->overcorrected > counts->corrected / OVERCORRECTED_PART)
			return analysis_note(
				analysis,
				"Warning: corrected times are too low. The machine ran faster than when krec measured "
				"the probes' cost: %s of %s calls of %s took less than that cost alone. Record "
				"again, with --depth 0 if only this function's time matters.",
				count_format(counts->overcorrected).text,
				count_format(counts->corrected).text, (*function)->name->bytes);
	}
}

/* Of the function to which they add the most time. */
static void surplus_note(struct analysis *analysis)
{
	const struct function *worst = NULL;

	vec_each(&analysis->tables->functions.all, function) {
		const struct call_counts *counts = &(*function)->counts;

		if (counts->surplus_ns > counts->corrected_ns / SURPLUS_PART &&
		    (!worst || counts->surplus_ns > worst->counts.surplus_ns))
			worst = *function;
	}
	if (worst)
		analysis_note(
			analysis,
			"Probes made the calls of %s longer, so more interrupts fell in them. Those are about "
			"%.0f%% of their corrected time, and raise the highest percentiles; stacktimes leaves them out.",
			worst->name->bytes,
			100 * (double)worst->counts.surplus_ns /
				(double)worst->counts.corrected_ns);
}

static void doubts_note(struct analysis *analysis)
{
	roughness_note(analysis);
	overcorrection_note(analysis);
	surplus_note(analysis);
}

void correction_note(struct analysis *analysis, const char *raw)
{
	bool calibrated = true;

	vec_each(&analysis->result.captures, capture)
		calibrated &= !(*capture)->has_uncalibrated_calls;
	doubts_note(analysis);
	if (!calibrated)
		analysis_note(analysis, "Calls without a calibration include the probes' cost.");
	else
		analysis_note(analysis, "Times of calls are corrected for the probes' cost%s%s%s.",
			      raw ? "; " : "", raw ?: "", raw ? " gives them as measured" : "");
}

/* For programs, whose columns without this prefix are as measured. */
struct corrected {
	struct stats stats;
	u64 self_ns;
};

static bool has_corrected(struct kinds kinds)
{
	return best_duration_field(kinds) == FIELD_OF(corrected);
}

void summary_correction_note(const struct summary *summary, struct analysis *analysis)
{
	const struct query *query = analysis->query;

	if (!summary->all.count)
		return;
	if (field_is_corrected(summary->value))
		correction_note(analysis, "--value duration");
	else if ((query->json || query->csv) && summary->value == FIELD_OF(duration) &&
		 has_corrected(summary->kinds))
		doubts_note(analysis);
}

static void corrected_add(void *state, const struct span *span)
{
	struct corrected *sums = state;
	struct value value = span_corrected(span);

	stats_count(&sums->stats, span, value, true);
	sums->stats.uncorrectable += !value.form;
	sums->stats.all.amount += span_corrected_counted_ns(span, value);
	sums->self_ns += span_field(span, FIELD_corrected_self).bits;
}

static void corrected_merge(void *into, const void *from)
{
	stats_merge(into, from);
	((struct corrected *)into)->self_ns += ((const struct corrected *)from)->self_ns;
}

static void corrected_fill(const void *state, const struct stats *stats UNUSED,
			   u64 elapsed_ns UNUSED, struct table *table)
{
	static const unsigned permilles[] = { 0, 500, 900, 990, 999, 1000 };
	const struct corrected *sums = state;
	const struct histogram *histogram = &sums->stats.histogram;
	bool any = sums->stats.all.count > sums->stats.uncorrectable;

	table_add(table, value_if(any, FORM_TIME,
				  corrected_total_ns(&sums->stats, sums->stats.all.amount)));
	table_add(table, value_if(any, FORM_TIME, corrected_total_ns(&sums->stats, sums->self_ns)));
	table_add(table, value_if(histogram->count, FORM_TIME, histogram_mean(histogram)));
	for (size_t i = 0; i < ARRAY_SIZE(permilles); i++)
		table_add(table, value_if(histogram->count, FORM_TIME,
					  histogram_percentile(histogram, permilles[i])));
}

static void corrected_release(void *state)
{
	histogram_release(&((struct corrected *)state)->stats.histogram);
}

const struct top_extension corrected_extension = {
	.applies = has_corrected,
	.of_duration = true,
	.fields = FIELD_SET(HAS(corrected), HAS(corrected_self)),
	.columns = (const struct table_column[]){ { "corrected_total_ns", SHOW_DATA_ONLY },
						  { "corrected_self_ns", SHOW_DATA_ONLY },
						  { "corrected_mean_ns", SHOW_DATA_ONLY },
						  { "corrected_min_ns", SHOW_DATA_ONLY },
						  { "corrected_p50_ns", SHOW_DATA_ONLY },
						  { "corrected_p90_ns", SHOW_DATA_ONLY },
						  { "corrected_p99_ns", SHOW_DATA_ONLY },
						  { "corrected_p999_ns", SHOW_DATA_ONLY },
						  { "corrected_max_ns", SHOW_DATA_ONLY },
						  { 0 } },
	.state_bytes = sizeof(struct corrected),
	.add = corrected_add,
	.merge = corrected_merge,
	.fill = corrected_fill,
	.release = corrected_release,
};
