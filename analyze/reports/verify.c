// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads every chunk, and says what is missing and when. */
#include "analyze/query/command.h"
#include "analyze/query/trust.h"
#include "base/units.h"

#define TEXT_FINDINGS 20
#define MAX_FINDINGS 100000

static const struct {
	const char *key, *words;
} causes[] = {
	[LOSS_RING] = { "ring_full", "events found their ring full" },
	[LOSS_SKIPPED] = { "skipped", "events were skipped by the kernel" },
	[LOSS_LATE] = { "late", "events arrived too late" },
	[LOSS_SHED] = { "shed", "calls were left out whole" },
	[LOSS_DAMAGE] = { "earlier_damage",
			  "chunks were missing from the file that it was cut from" },
	[LOSS_UNMATCHED] = { "unmatched", "events never got the other half of their pair" },
	[LOSS_THROTTLED] = { "throttled", "samples were not delivered by the kernel's timer" },
	[LOSS_UNSAMPLED] = { "unsampled", "samples were due on a CPU that had just come online" },
	[MISSING_DAMAGE] = { "damage", "damage hides whatever happened" },
	[MISSING_END] = { "cut", "the file stops here, without its end" },
};

struct findings {
	VEC_MEMBERS(struct missing);
	size_t limit;
	u64 left_out;
};

static void on_missing(void *context, const struct missing *missing)
{
	struct findings *findings = context;
	struct missing finding = *missing;

	if (findings->count >= findings->limit) {
		findings->left_out++;
		return;
	}
	finding.time_ns -= MIN(finding.time_ns, missing->capture->status.start_ns);
	name_hold(finding.source);
	vec_push(findings, finding);
}

static const char *verdict(const struct capture *capture)
{
	if (capture->status.damaged_chunks)
		return "damaged";
	return capture_is_cut(capture) ? "cut" : "intact";
}

static void capture_write(const struct capture *capture, const struct findings *findings,
			  struct document *doc)
{
	document_open_object(doc, NULL);
	document_text(doc, "capture", capture->name);
	document_string(doc, "verdict", verdict(capture));
	document_number(doc, "chunks", capture->status.chunks);
	document_number(doc, "damaged_chunks", capture->status.damaged_chunks);
	document_number(doc, "events", capture->status.events);
	document_number(doc, "lost_events", capture_lost(capture));
	document_number(doc, "duration_ns", capture_duration_ns(capture));
	document_open_array(doc, "missing");
	vec_each(findings, finding) {
		if (finding->capture != capture)
			continue;
		document_open_object(doc, NULL);
		document_string(doc, "cause", causes[finding->cause].key);
		document_number(doc, "time_ns", finding->time_ns);
		document_number(doc, "duration_ns", finding->duration_ns);
		document_text(doc, "source", finding->source);
		document_value(doc, "count", value_if(finding->count, FORM_INT, finding->count));
		document_close_object(doc);
	}
	document_close_array(doc);
	document_close_object(doc);
}

static void finding_print(const struct missing *finding, struct document *doc)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_printf(&line, "  at %.3f s", (double)finding->time_ns / NS_PER_S);
	if (finding->duration_ns)
		buffer_printf(&line, ", for %s", duration_format(finding->duration_ns).text);
	buffer_add_string(&line, ": ");
	if (finding->count)
		buffer_printf(&line, "%s ", count_format(finding->count).text);
	buffer_add_string(&line, causes[finding->cause].words);
	if (finding->source && !text_equals(finding->source, "any"))
		buffer_printf(&line, " (%s)", finding->source->bytes);
	document_line(doc, STYLE_PLAIN, "%s", buffer_string(&line));
}

static void capture_print(const struct capture *capture, const struct findings *findings,
			  struct document *doc)
{
	const struct reader_status *status = &capture->status;

	document_line(doc, STYLE_HEADING,
		      "%s: %s; %s good chunk%s, %s damaged, %s event%s, %s lost, %s",
		      capture->name->bytes, verdict(capture), count_format(status->chunks).text,
		      plural(status->chunks), count_format(status->damaged_chunks).text,
		      count_format(status->events).text, plural(status->events),
		      count_format(capture_lost(capture)).text,
		      duration_format(capture_duration_ns(capture)).text);
	vec_each(findings, finding)
		if (finding->capture == capture)
			finding_print(finding, doc);
	if (status->chunks && (status->damaged_chunks || capture_is_cut(capture)))
		document_line(doc, STYLE_FAINT,
			      "  To keep the rest: kanalyze cut %s -o repaired.krec",
			      capture->name->bytes);
}

static void findings_report(struct analysis *analysis, const struct findings *findings,
			    struct document *doc)
{
	if (findings->left_out)
		analysis_note(analysis, "%s more findings are not listed; -n N lists more.",
			      count_format(findings->left_out).text);
	document_begin(doc);
	document_open_array(doc, "captures");
	vec_each(&analysis->result.captures, capture) {
		capture_write(*capture, findings, doc);
		capture_print(*capture, findings, doc);
	}
	document_close_array(doc);
	report_end(analysis, doc);
}

static bool verify_run(struct analysis *analysis, void *args UNUSED, struct document *doc,
		       struct error *err)
{
	size_t rows = query_row_limit(analysis->query, TEXT_FINDINGS);
	struct findings findings = { .limit = MIN(rows, MAX_FINDINGS) };
	struct pass pass = { .context = &findings, .missing = on_missing };
	bool ok = analysis_run(analysis, &pass, err);

	if (ok)
		findings_report(analysis, &findings, doc);
	vec_each(&findings, finding)
		name_drop(finding->source);
	vec_release(&findings);
	return ok;
}

const struct command verify_command = {
	.name = "verify",
	.summary = "check every chunk, and say what is lost and when",
	.details = "The status is 0 for an intact file, even if events were lost while recording,\n"
		   "and 3 for one that is cut or damaged.",
	.examples = EXAMPLES("kanalyze verify boot.krec", "kanalyze verify captures/ --json"),
	.shared = TAKES_ROWS | TAKES_JSON,
	.run = verify_run,
};
