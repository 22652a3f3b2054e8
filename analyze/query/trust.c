// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/trust.h"

#include "base/units.h"

/* Sources start one after another, so none is live for quite the whole capture. */
#define WHOLE_SHARE 0.95
#define MAX_CAPTURES_WARNED 10

static const struct {
	const char *key, *because;
} causes[LOSS_CAUSE_COUNT] = {
	[LOSS_RING] = { "ring_full", "a ring was full" },
	[LOSS_SKIPPED] = { "skipped", "the kernel skipped a probe" },
	[LOSS_LATE] = { "late", "they arrived too late" },
	[LOSS_SHED] = { "shed", "left out whole under overload" },
	[LOSS_DAMAGE] = { "earlier_damaged_chunks", "chunks of the file that it was cut from" },
	[LOSS_UNMATCHED] = { "unmatched", "the other half of a pair never came" },
	[LOSS_THROTTLED] = { "throttled", "the kernel's timer fell behind" },
	[LOSS_UNSAMPLED] = { "unsampled", "a CPU had just come online" },
};

const char *loss_cause_key(enum loss_cause cause)
{
	return causes[cause].key;
}

static void loss_add(struct loss_summary *loss, const struct capture *capture)
{
	for (size_t source = 0; source <= SOURCE_ANY; source++)
		for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
			loss->by_cause[cause] += capture->lost[source][cause];
	loss->events += capture_lost(capture);
	loss->damaged_chunks += capture->status.damaged_chunks;
	loss->gap_ns += capture->gap_ns;
	loss->cut |= capture_is_cut(capture);
}

struct loss_summary loss_summarize(const struct pass_result *result)
{
	struct loss_summary loss = { .input_faults = result->faults.count };

	vec_each(&result->captures, capture)
		loss_add(&loss, *capture);
	return loss;
}

struct coverage coverage_summarize(const struct pass_result *result, enum source_id source)
{
	struct coverage sum = { 0 };

	vec_each(&result->captures, slot) {
		const struct capture *capture = *slot;
		const struct coverage *one = &capture->coverage[source];
		bool implied =
			!one->mentioned && capture->sources_known && capture->sources >> source & 1;

		sum.mentioned |= one->mentioned || implied;
		sum.ever_live |= one->ever_live || implied;
		sum.live_ns += implied ? capture_duration_ns(capture) : one->live_ns;
		sum.threshold_ns = MAX(sum.threshold_ns, one->threshold_ns);
		sum.one_in = MAX(sum.one_in, one->one_in);
		sum.note = sum.note ?: one->note;
	}
	return sum;
}

static void lost_events_warn(struct strings *warnings, const struct capture *capture)
{
	AUTO_BUFFER struct buffer parts = { 0 };

	for (size_t source = 0; source <= SOURCE_ANY; source++)
		for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
			if (capture->lost[source][cause])
				buffer_printf(
					&parts, "%s%s%s%s (%s)", parts.count ? ", " : "",
					count_format(capture->lost[source][cause]).text,
					source < SOURCE_ANY ? " of " : "",
					source < SOURCE_ANY
						? schema_source_name(&capture->vocabulary->schema,
								     source)
						: "",
					causes[cause].because);
	if (parts.count)
		vec_push(
			warnings,
			xasprintf(
				"%s lost events: %s. That is %s in all, so counts and totals may be too low.",
				path_label(capture->name->bytes), buffer_string(&parts),
				count_format(capture_lost(capture)).text));
}

static void capture_warn(struct strings *warnings, const struct capture *capture)
{
	const struct reader_status *status = &capture->status;

	if (status->damaged_chunks)
		vec_push(warnings,
			 xasprintf(
				 "%s is damaged: %s chunk%s could not be read, hiding %s. The rest "
				 "was used; copy the file again if you can.",
				 path_label(capture->name->bytes),
				 count_format(status->damaged_chunks).text,
				 plural(status->damaged_chunks),
				 duration_format(capture->gap_ns).text));
	if (capture_is_cut(capture))
		vec_push(
			warnings,
			xasprintf(
				"%s is cut short after %s: it was copied in part, krec was killed, "
				"or it is still being written. Every whole chunk was used.",
				path_label(capture->name->bytes),
				duration_format(status->end_ns - status->start_ns).text));
	lost_events_warn(warnings, capture);
	if (capture_fact(capture, "context_unknown"))
		vec_push(warnings, xasprintf("%s: %s.", path_label(capture->name->bytes),
					     capture_fact(capture, "context_unknown")->bytes));
	if (capture->unknown_events)
		vec_push(warnings,
			 xasprintf(
				 "%s holds %s event%s of types that this kanalyze does not know; a "
				 "newer one can use them.",
				 path_label(capture->name->bytes),
				 count_format(capture->unknown_events).text,
				 plural(capture->unknown_events)));
}

struct strings trust_warnings(const struct analysis *analysis)
{
	struct strings warnings = { 0 };
	size_t warned = 0;

	vec_each(&analysis->result.faults, fault)
		vec_push(&warnings, xstrdup(*fault));
	vec_each(&analysis->result.captures, capture) {
		AUTO_LIST struct strings own = { 0 };

		capture_warn(&own, *capture);
		if (own.count && ++warned <= MAX_CAPTURES_WARNED)
			vec_each(&own, warning)
				vec_push(&warnings, xstrdup(*warning));
	}
	if (warned > MAX_CAPTURES_WARNED)
		vec_push(&warnings,
			 xasprintf("%zu more captures have loss or damage; `kanalyze info` "
				   "shows each.",
				   warned - MAX_CAPTURES_WARNED));
	return warnings;
}

static void source_note(struct strings *notes, const struct analysis *analysis,
			enum source_id source)
{
	struct coverage coverage = coverage_summarize(&analysis->result, source);
	u64 duration_ns = result_duration_ns(&analysis->result);
	const char *name = schema_source_name(&analysis->tables->vocabulary.schema, source);

	if (coverage.ever_live && (double)coverage.live_ns < WHOLE_SHARE * (double)duration_ns)
		vec_push(notes, xasprintf("The source %s was live for %s of %s.", name,
					  duration_format(coverage.live_ns).text,
					  duration_format(duration_ns).text));
	if (coverage.threshold_ns)
		vec_push(notes, xasprintf("The source %s kept only what took %s or more.", name,
					  duration_format(coverage.threshold_ns).text));
	if (coverage.one_in > 1)
		vec_push(notes,
			 xasprintf("The source %s measured one in %s; counts are not scaled.", name,
				   count_format(coverage.one_in).text));
	if (coverage.note)
		vec_push(notes, xasprintf("About the source %s: %s", name, coverage.note->bytes));
}

static u64 bursts_total_ns(const struct analysis *analysis)
{
	u64 total_ns = 0;

	vec_each(&analysis->result.captures, capture)
		total_ns += (*capture)->burst_ns;
	return total_ns;
}

static bool has_goroutines(const struct pass_result *result)
{
	vec_each(&result->captures, capture)
		if ((*capture)->has_goroutines)
			return kinds_any(result->kinds, PROPERTY_NESTS);
	return false;
}

static void recorder_notes_add(struct strings *notes, const struct analysis *analysis)
{
	const struct text *incomplete = NULL;
	u64 unmatched = 0, children = 0, count;

	vec_each(&analysis->result.captures, capture) {
		incomplete = incomplete ?: capture_fact(*capture, "arguments_incomplete");
		unmatched += capture_fact_number(*capture, "kept_unmatched", &count) ? count : 0;
		children += capture_fact_number(*capture, "children_left_out", &count) ? count : 0;
	}
	if (children)
		vec_push(
			notes,
			xasprintf(
				"Children of the recorded processes that were not recorded (krec --children takes them): %s.",
				count_format(children).text));
	if (incomplete && kinds_any(analysis->result.kinds, PROPERTY_NESTS))
		vec_push(notes, xasprintf("About the arguments of %s.", incomplete->bytes));
	if (unmatched)
		vec_push(
			notes,
			xasprintf(
				"Spans that do not match krec's --filter, but were kept because they lasted too long to wait for: %s.",
				count_format(unmatched).text));
}

/* `info` reads no kind. */
static void names_note_add(struct strings *notes, const struct pass_result *result)
{
	if (kinds_count(result->kinds) &&
	    !kinds_any(result->kinds, PROPERTY_SAMPLE | PROPERTY_BLOCKED))
		return;
	vec_each(&result->captures, capture) {
		const struct text *sentences = capture_fact(*capture, "missing_names");

		if (sentences) {
			vec_push(notes, xstrdup(sentences->bytes));
			return;
		}
	}
}

struct strings trust_notes(const struct analysis *analysis)
{
	const struct symbolizer *symbolizer = analysis->tables->enricher.symbolizer;
	struct strings notes = symbolizer ? symbolizer_notes(symbolizer) : (struct strings){ 0 };
	u32 sources = 0;

	for (enum default_filter filter = 0; filter < DEFAULT_FILTER_COUNT; filter++)
		if (analysis->result.left_out[filter].count)
			vec_push(&notes, default_filter_describe(
						 filter, &analysis->result.left_out[filter]));
	if (has_goroutines(&analysis->result))
		vec_push(
			&notes,
			xstrdup("Go functions are measured by goroutine, so their own time includes their waits."));
	vec_each(&analysis->notes, note)
		vec_push(&notes, xstrdup(*note));
	vec_each(&analysis->result.tallies, tally)
		vec_push(&notes,
			 xasprintf("%s: %s.", tally->what, count_format(tally->count).text));
	recorder_notes_add(&notes, analysis);
	names_note_add(&notes, &analysis->result);
	kinds_each(&analysis->result.kinds, kind)
		sources |= 1U << kind->source;
	for (enum source_id source = 0; source < SOURCE_ANY; source++)
		if (sources >> source & 1)
			source_note(&notes, analysis, source);
	if (sources & SOURCE_BIT(calls) && bursts_total_ns(analysis))
		vec_push(&notes,
			 xasprintf(
				 "Calls were measured in bursts, for %s of %s in all: their counts "
				 "and totals are a sample, not the whole.",
				 duration_format(bursts_total_ns(analysis)).text,
				 duration_format(result_duration_ns(&analysis->result)).text));
	return notes;
}

/* In words, or NULL if every capture is of a whole machine. */
static const char *scope_of(const struct analysis *analysis)
{
	vec_each(&analysis->result.captures, capture) {
		const struct text *scope = capture_fact(*capture, "scope");

		if (text_equals(capture_fact(*capture, "scoped"), "1"))
			return scope && analysis->result.captures.count == 1
				       ? scope->bytes
				       : "a part of the machine";
	}
	return NULL;
}

static void loss_write(const struct analysis *analysis, struct document *doc)
{
	struct loss_summary loss = loss_summarize(&analysis->result);

	document_open_object(doc, "loss");
	document_number(doc, "events", loss.events);
	document_number(doc, "damaged_chunks", loss.damaged_chunks);
	document_bool(doc, "complete", !loss_is_damage(&loss));
	document_bool(doc, "cut", loss.cut);
	document_number(doc, "hidden_ns", loss.gap_ns);
	for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		document_number(doc, causes[cause].key, loss.by_cause[cause]);
	document_close_object(doc);
}

static void coverage_write(const struct analysis *analysis, struct document *doc)
{
	document_open_object(doc, "coverage");
	document_number(doc, "duration_ns", result_duration_ns(&analysis->result));
	document_string(doc, "scope", scope_of(analysis));
	document_number(doc, "burst_ns", bursts_total_ns(analysis));
	document_open_object(doc, "sources");
	for (enum source_id source = 0; source < SOURCE_ANY; source++) {
		struct coverage coverage = coverage_summarize(&analysis->result, source);

		if (!coverage.mentioned)
			continue;
		document_open_object(
			doc, schema_source_name(&analysis->tables->vocabulary.schema, source));
		document_number(doc, "live_ns", coverage.live_ns);
		document_value(
			doc, "share",
			value_share(coverage.live_ns, result_duration_ns(&analysis->result)));
		document_number(doc, "threshold_ns", coverage.threshold_ns);
		document_number(doc, "one_in", coverage.one_in ?: 1);
		document_text(doc, "note", coverage.note);
		document_close_object(doc);
	}
	document_close_object(doc);
	document_close_object(doc);
}

static void total_write(const struct total *total, struct document *doc)
{
	document_number(doc, "count", total->count);
	document_number(doc, "total_ns", total->amount);
	document_close_object(doc);
}

static void defaults_write(const struct analysis *analysis, struct document *doc)
{
	const struct pass_result *result = &analysis->result;

	for (enum default_filter filter = 0; filter < DEFAULT_FILTER_COUNT; filter++) {
		const struct default_filter_info *info = &default_filters[filter];

		if (!analysis->selector.defaults[filter] ||
		    !kinds_any(result->kinds, info->properties))
			continue;
		document_open_object(doc, info->name);
		document_string(doc, "keeps", info->keeps);
		document_string(doc, "lifted_by", info->lifted_by);
		total_write(&result->left_out[filter], doc);
	}
}

void report_end(const struct analysis *analysis, struct document *doc)
{
	AUTO_LIST struct strings warnings = trust_warnings(analysis);
	AUTO_LIST struct strings notes = trust_notes(analysis);

	defaults_write(analysis, doc);
	loss_write(analysis, doc);
	coverage_write(analysis, doc);
	document_strings(doc, "warnings", &warnings);
	document_strings(doc, "notes", &notes);
	if (kinds_count(analysis->result.kinds) && scope_of(analysis))
		vec_push(&notes, xasprintf("Only this was recorded: %s.", scope_of(analysis)));
	document_end(doc, &notes, &warnings);
}
