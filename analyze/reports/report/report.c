// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/command.h"
#include "analyze/query/twin.h"
#include "analyze/reports/report/page.h"

struct report_args {
	const char *title;
	bool with_krec;
};

static bool causes_add(void *findings, struct analysis *analysis, struct error *err)
{
	return findings_add_causes(findings, analysis, err);
}

static bool report_run(struct analysis *analysis, void *context, struct document *doc,
		       struct error *err)
{
	const struct report_args *args = context;
	AUTO(twin_release) struct twin twin = { 0 };
	AUTO(ranking_release) struct process_ranking ranking = { 0 };
	AUTO(overview_release)
	struct overview overview = { .shows_recorder = args->with_krec, .ranking = &ranking };
	AUTO(findings_release)
	struct findings findings = { .query = analysis->query, .takes_scenes = true };
	AUTO(findings_release) struct findings machine = { .query = analysis->query };
	AUTO_BUFFER struct buffer html = { 0 };

	if (doc->out->terminal)
		return fail(err, ERR_USAGE, "a report is an HTML file; add -o report.html");

	/* The causes take about as long as all the rest. */
	const bool ok = twin_start(&twin, analysis, causes_add, &findings) &&
			findings_add_machine(&machine, analysis, &ranking, err) &&
			overview_collect(&overview, analysis, err);

	if (!twin_finish(&twin, analysis, err) || !ok)
		return false;
	findings_append(&findings, &machine);
	page_draw(&overview, &findings, args->title, &html);
	fwrite(html.items, 1, html.count, doc->out->file);
	doc->notes_shown = true;
	return true;
}

static const struct option_spec options[] = {
	{ "title", 0, "TEXT", "the heading, in place of the capture's name",
	  INTO(struct report_args, title) },
	{ "with-krec", 0, NULL, "also show the threads of krec itself",
	  INTO(struct report_args, with_krec) },
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.summary = "findings, charts, flame graphs and trees, as one HTML page",
	.details =
		"Drag over a chart to select a time, or choose a process, and the rest follows.\n"
		"The page needs no network and no other file. It holds the names of hosts,\n"
		"programs and files, as the capture does.",
	.examples = EXAMPLES("kanalyze report boot.krec -o boot.html",
			     "kanalyze report boot.krec --time 10s,20s -o stall.html"),
	.shared = TAKES_SYMBOLS | TAKES_TIME | TAKES_FILTER | TAKES_IDLE,
	.habits = SHOWS_EVERY_LAYER,
	.default_kinds = "all",
	.options = options,
	.args_bytes = sizeof(struct report_args),
	.run = report_run,
};
