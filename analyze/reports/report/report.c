// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/command.h"
#include "analyze/reports/report/page.h"

struct report_args {
	const char *title;
};

static bool report_run(struct analysis *analysis, void *args, struct document *doc,
		       struct error *err)
{
	AUTO(overview_release) struct overview overview = { 0 };
	AUTO(findings_release) struct findings findings = { .query = analysis->query };
	AUTO_BUFFER struct buffer html = { 0 };

	if (doc->out->terminal)
		return fail(err, ERR_USAGE, "a report is an HTML file; add -o report.html");
	if (!findings_add_causes(&findings, analysis, err) ||
	    !overview_collect(&overview, analysis, err))
		return false;
	findings_add_overview(&findings, &overview);
	page_draw(&overview, &findings, ((const struct report_args *)args)->title, &html);
	fwrite(html.items, 1, html.count, doc->out->file);
	doc->notes_shown = true;
	return true;
}

static const struct option_spec options[] = {
	{ "title", 0, "TEXT", "the heading, in place of the capture's name",
	  INTO(struct report_args, title) },
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.summary = "findings, charts, flame graphs and trees, as one HTML page",
	.details = "The page needs no network and no other file. It holds the names of hosts,\n"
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
