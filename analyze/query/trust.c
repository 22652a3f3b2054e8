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

static void loss_add(struct loss_summary *loss, const struct capture *capture)
{
	for (size_t source = 0; source <= SOURCE_COUNT; source++)
		for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
			loss->by_cause[cause] += capture->lost[source][cause];
	loss->events += capture_lost(capture);
	loss->damaged_chunks += capture->status.damaged_chunks;
	loss->gap_ns += capture->gap_ns;
	loss->cut |= capture_is_cut(capture);
}

struct loss_summary loss_summarize(const struct analysis *analysis)
{
	struct loss_summary loss = { .input_faults = analysis->input_faults.count };

	vec_each(&analysis->captures, capture)
		loss_add(&loss, *capture);
	return loss;
}

struct coverage coverage_summarize(const struct analysis *analysis, enum source_id source)
{
	struct coverage sum = { 0 };

	vec_each(&analysis->captures, slot) {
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

	for (size_t source = 0; source <= SOURCE_COUNT; source++)
		for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
			if (capture->lost[source][cause])
				buffer_printf(&parts, "%s%s%s%s (%s)", parts.count ? ", " : "",
					      count_format(capture->lost[source][cause]).text,
					      source < SOURCE_COUNT ? " of " : "",
					      source < SOURCE_COUNT ? source_name(source) : "",
					      causes[cause].because);
	if (parts.count)
		vec_push(
			warnings,
			xasprintf(
				"%s lost events: %s. That is %s in all, so counts and totals may be too low.",
				capture->name->bytes, buffer_string(&parts),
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
				 capture->name->bytes, count_format(status->damaged_chunks).text,
				 plural(status->damaged_chunks),
				 duration_format(capture->gap_ns).text));
	if (capture_is_cut(capture))
		vec_push(
			warnings,
			xasprintf(
				"%s is cut short after %s: it was copied in part, krec was killed, "
				"or it is still being written. Every whole chunk was used.",
				capture->name->bytes,
				duration_format(status->end_ns - status->start_ns).text));
	lost_events_warn(warnings, capture);
	if (capture_fact(capture, "context_unknown"))
		vec_push(warnings, xasprintf("%s: %s.", capture->name->bytes,
					     capture_fact(capture, "context_unknown")->bytes));
	if (status->unknown_events)
		vec_push(warnings,
			 xasprintf(
				 "%s holds %s event%s of types that this kanalyze does not know; a "
				 "newer one can use them.",
				 capture->name->bytes, count_format(status->unknown_events).text,
				 plural(status->unknown_events)));
}

struct strings trust_warnings(const struct analysis *analysis)
{
	struct strings warnings = { 0 };
	size_t warned = 0;

	vec_each(&analysis->input_faults, fault)
		vec_push(&warnings, xstrdup(*fault));
	vec_each(&analysis->captures, capture) {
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
	struct coverage coverage = coverage_summarize(analysis, source);
	u64 duration_ns = analysis_duration_ns(analysis);
	const char *name = source_name(source);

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

	vec_each(&analysis->captures, capture)
		total_ns += (*capture)->burst_ns;
	return total_ns;
}

struct strings trust_notes(const struct analysis *analysis)
{
	const struct symbolizer *symbolizer = analysis->enricher.symbolizer;
	struct strings notes = symbolizer ? symbolizer_notes(symbolizer) : (struct strings){ 0 };
	u32 sources = 0;

	apart_describe(&analysis->apart, &notes);
	vec_each(&analysis->notes, note)
		vec_push(&notes, xstrdup(*note));
	vec_each(&analysis->tallies, tally)
		vec_push(&notes,
			 xasprintf("%s: %s.", tally->what, count_format(tally->count).text));
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		sources |= (analysis->kinds >> kind & 1) << kind_info(kind)->source;
	for (enum source_id source = 0; source < SOURCE_COUNT; source++)
		if (sources >> source & 1)
			source_note(&notes, analysis, source);
	if (sources & SOURCE_BIT(calls) && bursts_total_ns(analysis))
		vec_push(&notes,
			 xasprintf(
				 "Calls were measured in bursts, for %s of %s in all: their counts "
				 "and totals are a sample, not the whole.",
				 duration_format(bursts_total_ns(analysis)).text,
				 duration_format(analysis_duration_ns(analysis)).text));
	return notes;
}

/* In words, or NULL if every capture is of a whole machine. */
static const char *scope_of(const struct analysis *analysis)
{
	vec_each(&analysis->captures, capture) {
		const struct text *scope = capture_fact(*capture, "scope");

		if (text_equals(capture_fact(*capture, "scoped"), "1"))
			return scope && analysis->captures.count == 1 ? scope->bytes
								      : "a part of the machine";
	}
	return NULL;
}

static void loss_write(const struct analysis *analysis, struct json *json)
{
	struct loss_summary loss = loss_summarize(analysis);

	json_open_object(json, "loss");
	json_number(json, "events", loss.events);
	json_number(json, "damaged_chunks", loss.damaged_chunks);
	json_bool(json, "complete", !loss_is_damage(&loss));
	json_bool(json, "cut", loss.cut);
	json_number(json, "hidden_ns", loss.gap_ns);
	for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		json_number(json, causes[cause].key, loss.by_cause[cause]);
	json_close_object(json);
}

static void coverage_write(const struct analysis *analysis, struct json *json)
{
	json_open_object(json, "coverage");
	json_number(json, "duration_ns", analysis_duration_ns(analysis));
	json_string(json, "scope", scope_of(analysis));
	json_number(json, "burst_ns", bursts_total_ns(analysis));
	json_open_object(json, "sources");
	for (enum source_id source = 0; source < SOURCE_COUNT; source++) {
		struct coverage coverage = coverage_summarize(analysis, source);

		if (!coverage.mentioned)
			continue;
		json_open_object(json, source_name(source));
		json_number(json, "live_ns", coverage.live_ns);
		json_value(json, "share",
			   value_share(coverage.live_ns, analysis_duration_ns(analysis)));
		json_number(json, "threshold_ns", coverage.threshold_ns);
		json_number(json, "one_in", coverage.one_in ?: 1);
		json_text(json, "note", coverage.note);
		json_close_object(json);
	}
	json_close_object(json);
	json_close_object(json);
}

static void sentences_write(struct json *json, const char *key, const struct strings *sentences)
{
	json_open_array(json, key);
	vec_each(sentences, sentence)
		json_string(json, NULL, *sentence);
	json_close_array(json);
}

void report_begin(struct output *out)
{
	if (out->format == FORMAT_JSON)
		json_open_object(&out->json, NULL);
}

static void apart_write(const struct apart_total *total, const char *key, struct json *json)
{
	json_open_object(json, key);
	json_number(json, "count", total->count);
	json_number(json, "total_ns", total->total_ns);
	json_close_object(json);
}

void report_end(const struct analysis *analysis, struct output *out)
{
	AUTO_LIST struct strings warnings = trust_warnings(analysis);
	AUTO_LIST struct strings notes = trust_notes(analysis);

	if (out->format == FORMAT_CSV)
		return;
	out->notes_shown = true;
	if (out->format == FORMAT_JSON) {
		if (analysis->apart.idle)
			apart_write(&analysis->apart.idle_total, "idle", &out->json);
		if (analysis->apart.lockless)
			apart_write(&analysis->apart.lockless_total, "without_lock", &out->json);
		loss_write(analysis, &out->json);
		coverage_write(analysis, &out->json);
		sentences_write(&out->json, "warnings", &warnings);
		sentences_write(&out->json, "notes", &notes);
		json_close_object(&out->json);
		return;
	}
	if (analysis->kinds && scope_of(analysis))
		vec_push(&notes, xasprintf("Only this was recorded: %s.", scope_of(analysis)));
	/* Warnings always go to stderr. A saved report must carry them too. */
	if (out->terminal)
		list_release(&warnings);
	if (notes.count || warnings.count)
		fputc('\n', out->file);
	vec_each(&notes, note)
		output_prose(out, STYLE_FAINT, "%s", *note);
	vec_each(&warnings, warning)
		output_prose(out, STYLE_NOTICE, "Warning: %s", *warning);
}
