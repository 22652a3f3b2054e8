// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads every chunk, and says what is missing and when. */
#include "analyze/query/trust.h"
#include "analyze/reports/command.h"
#include "base/units.h"
#include "replay/module.h"

#define TEXT_FINDINGS 20
#define MAX_FINDINGS 100000

/* Beyond enum loss_cause. */
enum {
	FOUND_DAMAGE = LOSS_CAUSE_COUNT,
	FOUND_CUT,
};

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
	[FOUND_DAMAGE] = { "damage", "damage hides whatever happened" },
	[FOUND_CUT] = { "cut", "the file stops here, without its end" },
};

struct finding {
	const struct capture *capture;
	u64 cause, count, time_ns, duration_ns;
	struct text *source; /* NULL for what is wrong with the file itself */
};

struct findings {
	VEC_MEMBERS(struct finding);
	size_t limit;
	u64 left_out;
};

static void finding_add(void *self, struct finding finding)
{
	struct replay *replay = stage_replay(self);
	struct findings *findings = replay->pass->context;

	if (findings->count >= findings->limit) {
		findings->left_out++;
		return;
	}
	finding.capture = replay->capture;
	finding.time_ns -= MIN(finding.time_ns, replay->capture->status.start_ns);
	name_hold(finding.source);
	vec_push(findings, finding);
}

static void on_loss(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_loss *loss = EVENT_AS(loss, event);
	const struct replay *replay = stage_replay(self);

	/* What is carried over a gap is a repeat, but the first segment carries losses of its own.
	 */
	if ((!replay->carried || replay->floor_ns == replay->capture->from_ns) && loss->count)
		finding_add(self,
			    (struct finding){ .cause = loss->cause < LOSS_CAUSE_COUNT ? loss->cause
										      : LOSS_RING,
					      .count = loss->count,
					      .time_ns = event->time_ns,
					      .duration_ns = loss->duration_ns,
					      .source = loss->source });
}

static void on_gap(void *self, u64 from_ns, u64 to_ns)
{
	if (!stage_replay(self)->in_earlier_gap)
		finding_add(self, (struct finding){ .cause = FOUND_DAMAGE,
						    .time_ns = from_ns,
						    .duration_ns = to_ns - MIN(from_ns, to_ns) });
}

static void on_finish(void *self)
{
	const struct capture *capture = stage_replay(self)->capture;

	if (capture_is_cut(capture))
		finding_add(self, (struct finding){ .cause = FOUND_CUT,
						    .time_ns = capture->status.end_ns });
}

static const char *verdict(const struct capture *capture)
{
	if (capture->status.damaged_chunks)
		return "damaged";
	return capture_is_cut(capture) ? "cut" : "intact";
}

static void capture_write(const struct capture *capture, const struct findings *findings,
			  struct json *json)
{
	json_open_object(json, NULL);
	json_text(json, "capture", capture->name);
	json_string(json, "verdict", verdict(capture));
	json_number(json, "chunks", capture->status.chunks);
	json_number(json, "damaged_chunks", capture->status.damaged_chunks);
	json_number(json, "events", capture->status.events);
	json_number(json, "lost_events", capture_lost(capture));
	json_number(json, "duration_ns", capture_duration_ns(capture));
	json_open_array(json, "missing");
	vec_each(findings, finding) {
		if (finding->capture != capture)
			continue;
		json_open_object(json, NULL);
		json_string(json, "cause", causes[finding->cause].key);
		json_number(json, "time_ns", finding->time_ns);
		json_number(json, "duration_ns", finding->duration_ns);
		json_text(json, "source", finding->source);
		json_value(json, "count", value_if(finding->count, FORM_UNSIGNED, finding->count));
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}

static void finding_print(const struct finding *finding, struct output *out)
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
	output_line(out, STYLE_PLAIN, "%s", buffer_string(&line));
}

static void capture_print(const struct capture *capture, const struct findings *findings,
			  struct output *out)
{
	const struct reader_status *status = &capture->status;

	output_line(out, STYLE_HEADING,
		    "%s: %s; %s good chunk%s, %s damaged, %s event%s, %s lost, %s",
		    capture->name->bytes, verdict(capture), count_format(status->chunks).text,
		    plural(status->chunks), count_format(status->damaged_chunks).text,
		    count_format(status->events).text, plural(status->events),
		    count_format(capture_lost(capture)).text,
		    duration_format(capture_duration_ns(capture)).text);
	vec_each(findings, finding)
		if (finding->capture == capture)
			finding_print(finding, out);
	if (status->chunks && (status->damaged_chunks || capture_is_cut(capture)))
		output_line(out, STYLE_FAINT,
			    "  To keep the rest: kanalyze cut %s -o repaired.krec",
			    capture->name->bytes);
}

static void findings_report(struct analysis *analysis, const struct findings *findings,
			    struct output *out)
{
	bool json = out->format == FORMAT_JSON;

	if (findings->left_out)
		analysis_note(analysis, "%s more findings are not listed; -n N lists more.",
			      count_format(findings->left_out).text);
	report_begin(out);
	if (json)
		json_open_array(&out->json, "captures");
	vec_each(&analysis->captures, capture)
		if (json)
			capture_write(*capture, findings, &out->json);
		else
			capture_print(*capture, findings, out);
	if (json)
		json_close_array(&out->json);
	report_end(analysis, out);
}

static bool verify_run(struct analysis *analysis, void *args UNUSED, struct output *out,
		       struct error *err)
{
	static const struct replay_module listener = { .on = { [EVENT_loss] = on_loss },
						       .gap = on_gap,
						       .finish = on_finish };
	size_t rows = query_row_limit(analysis->query, TEXT_FINDINGS);
	struct findings findings = { .limit = MIN(rows, MAX_FINDINGS) };
	struct pass pass = { .context = &findings, .listener = &listener };
	bool ok = analysis_run(analysis, &pass, err);

	if (ok)
		findings_report(analysis, &findings, out);
	vec_each(&findings, finding)
		name_drop(finding->source);
	vec_release(&findings);
	return ok;
}

static const struct command verify_command = {
	.name = "verify",
	.summary = "check every chunk, and say what is lost and when",
	.details = "The status is 0 for an intact file, even if events were lost while recording,\n"
		   "and 3 for one that is cut or damaged.",
	.examples = EXAMPLES("kanalyze verify boot.krec", "kanalyze verify captures/ --json"),
	.shared = TAKES_ROWS | TAKES_JSON,
	.run = verify_run,
};
COMMAND(verify_command);
