// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/watch.h"

#include "analyze/query/trust.h"
#include "analyze/render/values.h"
#include "base/units.h"

/* An interval waits this long for its spans to end, or for half its length if that is less. */
#define GRACE_MAX_NS (500 * NS_PER_MS)
/* A longer run of empty intervals is skipped. */
#define EMPTY_MAX 100
/* On a screen: the heading, a table's own two lines, a warning, and krec's status line. */
#define SPARE_LINES 6

struct watch {
	struct summary *pending;
	struct analysis *analysis;
	const struct summary_printer *printer;
	struct document *doc;
	const struct capture *capture;
	u64 end_ns; /* of the intervals that are about to be printed */
	struct map open_ids; /* of the spans that were open when the last ones were */
	u64 outlasting, lost;
	bool printed, failed;
	struct error failure;
};

static void loss_warn(struct watch *watch)
{
	const u64 lost = capture_lost(watch->capture);

	if (lost > watch->lost || (lost && watch->doc->out->redraws))
		document_line(watch->doc, STYLE_NOTICE,
			      "Warning: figures may be too low. Events lost so far: %s.",
			      count_format(lost).text);
	watch->lost = lost;
}

static void interval_print(struct watch *watch, struct summary *interval, u64 start_ns)
{
	const u64 length_ns =
		MIN(watch->capture->to_ns, INT64_MAX) - watch->capture->status.start_ns;
	struct document *doc = watch->doc;

	watch->failed =
		watch->failed || !summary_settle(interval, watch->analysis, &watch->failure);
	if (document_is_for(doc, FOR_JSON) || !watch->printed)
		document_begin(doc);
	if (!output_redraw(doc->out) && watch->printed)
		document_gap(doc);
	document_line(doc, STYLE_HEADING, "From %.10g s to %.10g s", (double)start_ns / NS_PER_S,
		      (double)MIN(start_ns + interval->groups.interval_ns, length_ns) / NS_PER_S);
	document_number(doc, "interval_ns", start_ns);
	watch->printer->print(watch->printer->context, interval,
			      doc->out->redraws
				      ? MAX(output_height(doc->out), SPARE_LINES + 1) - SPARE_LINES
				      : SIZE_MAX,
			      doc);
	loss_warn(watch);
	if (document_is_for(doc, FOR_JSON))
		report_end(watch->analysis, doc);
	doc->continues = watch->printed = true;
}

static int interval_order(const void *a, const void *b)
{
	return COMPARE((*(struct group *const *)a)->interval_start_ns,
		       (*(struct group *const *)b)->interval_start_ns);
}

/* Prints those before `end_ns`. */
static void intervals_print(struct watch *watch)
{
	AUTO_SUMMARY struct summary old =
		TAKE_LEAVING(*watch->pending, summary_like(watch->pending));
	const u64 last_ns = watch->end_ns - old.groups.interval_ns;
	struct group **group = old.groups.all.items,
		     **end = group ? group + old.groups.all.count : NULL;

	vec_sort(&old.groups.all, interval_order);
	for (u64 start_ns = old.groups.first_interval_ns; start_ns <= last_ns;
	     start_ns += old.groups.interval_ns) {
		AUTO_SUMMARY struct summary interval = summary_like(&old);
		const u64 next_ns =
			group != end ? MIN((*group)->interval_start_ns, last_ns) : last_ns;

		if (next_ns > start_ns && (next_ns - start_ns) / old.groups.interval_ns > EMPTY_MAX)
			start_ns = next_ns;
		for (; group != end && (*group)->interval_start_ns <= start_ns; group++)
			summary_merge_group(&interval, *group);
		interval.groups.interval_is_told = true;
		interval.without_amount = TAKE_LEAVING(old.without_amount, 0);
		interval_print(watch, &interval, start_ns);
	}
	for (; group != end; group++)
		summary_merge_group(watch->pending, *group);
	watch->pending->groups.first_interval_ns = watch->end_ns;
}

/* Once a capture has ended, and with it all of its spans. */
static void rest_print(struct watch *watch)
{
	struct groups *groups = &watch->pending->groups;
	const u64 length_ns = capture_duration_ns(watch->capture);

	watch->end_ns =
		(length_ns + groups->interval_ns - 1) / groups->interval_ns * groups->interval_ns;
	vec_each(&groups->all, group)
		watch->end_ns =
			MAX(watch->end_ns, (*group)->interval_start_ns + groups->interval_ns);
	if (watch->end_ns > groups->first_interval_ns)
		intervals_print(watch);
	groups->first_interval_ns = 0;
	map_release(&watch->open_ids);
}

static void capture_follow(struct watch *watch, const struct capture *capture)
{
	if (watch->capture && watch->capture != capture)
		rest_print(watch);
	watch->capture = capture;
}

static void on_span(void *context, const struct span *span)
{
	struct watch *watch = context;

	capture_follow(watch, span->capture);

	const bool is_late = span->start_ns - span->capture->status.start_ns <
			     watch->pending->groups.first_interval_ns;

	watch->outlasting += is_late;
	if (is_late && map_get(&watch->open_ids, span->id))
		summary_add_rest(watch->pending, span);
	else
		summary_add(watch->pending, span);
}

static void on_open_span(void *context, const struct span *span)
{
	struct watch *watch = context;
	struct total ignored[DEFAULT_FILTER_COUNT] = { 0 };

	map_add(&watch->open_ids, span->id, watch);
	if (selector_accepts(&watch->analysis->selector, span, ignored))
		summary_add_open(watch->pending, span, watch->end_ns);
}

static bool on_pause(void *context)
{
	struct watch *watch = context;
	const struct groups *groups = &watch->pending->groups;

	capture_follow(watch, vec_last(&watch->analysis->result.captures));

	const u64 reached_ns = watch->capture->reached_ns - watch->capture->status.start_ns;
	const u64 settled_ns =
		reached_ns - MIN(MIN(GRACE_MAX_NS, groups->interval_ns / 2), reached_ns);

	watch->end_ns = settled_ns - settled_ns % groups->interval_ns;
	if (watch->end_ns > groups->first_interval_ns) {
		map_release(&watch->open_ids);
		replay_peek(watch->capture, &(struct peek){ watch, on_open_span });
		if (summary_has_room(watch->pending))
			intervals_print(watch);
	}
	return summary_has_room(watch->pending) && !watch->failed && output_flush(watch->doc->out);
}

static bool summary_watch(struct summary *summary, struct analysis *analysis,
			  const struct summary_printer *printer, struct document *doc,
			  struct error *err)
{
	struct watch watch = { summary, analysis, printer, doc };
	const struct pass pass = { summary->kinds, summary_fields(summary), &watch, on_span,
				   on_pause };
	bool ok = analysis_run(analysis, &pass, err) &&
		  (summary_has_room(summary) || summary_settle(summary, analysis, err));

	tallies_add(
		&analysis->result.tallies,
		"Spans that outlasted the printing of their interval, and count where they ended",
		watch.outlasting);
	if (ok && watch.capture)
		rest_print(&watch);
	map_release(&watch.open_ids);
	if (ok && watch.failed)
		*err = watch.failure;
	if (!ok || watch.failed)
		return false;
	if (!watch.printed)
		document_begin(doc);
	if (!watch.printed || !document_is_for(doc, FOR_JSON))
		report_end(analysis, doc);
	return true;
}

bool summary_report(struct summary *summary, struct analysis *analysis,
		    const struct summary_printer *printer, struct document *doc, struct error *err)
{
	const struct query *query = analysis->query;
	const bool can_be_live = query->interval_ns && analysis->inputs.count == 1 &&
				 !query->html && !window_is_set(&query->window) &&
				 !query->durings.count;

	if (query->live && !can_be_live)
		return fail(
			err, ERR_USAGE,
			"--live needs --interval and one input, and takes no --time, --during or --html");
	if (query->live || (can_be_live && document_is_for(doc, FOR_PEOPLE) &&
			    input_is_stream(analysis->inputs.items)))
		return summary_watch(summary, analysis, printer, doc, err);
	if (!summary_collect(summary, analysis, err))
		return false;
	document_begin(doc);
	printer->print(printer->context, summary, SIZE_MAX, doc);
	report_end(analysis, doc);
	return true;
}
