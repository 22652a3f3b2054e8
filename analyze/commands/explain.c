// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/command.h"
#include "analyze/explain/report.h"
#include "analyze/reports/trust.h"

static bool explain_run(struct analysis *analysis, void *args UNUSED, struct output *out,
			struct error *err)
{
	AUTO_CONTRAST struct contrast contrast = { 0 };

	if (analysis->query->kinds & KIND_BIT(cpu))
		return fail(
			err, ERR_USAGE,
			"samples all last one period, so none is slow; `kanalyze top -k cpu` shows "
			"where they fall");
	if (!contrast_collect(&contrast, analysis, err))
		return false;

	AUTO_CAUSES struct causes causes = causes_find(&contrast);

	analysis_tally(analysis, "Left out as partial, broken or slowed by a burst",
		       contrast.left_out);
	report_begin(out);
	contrast_print(&contrast, &causes, analysis->query, out);
	report_end(analysis, out);
	return true;
}

static const struct command explain_command = {
	.name = "explain",
	.summary = "why the slow ones are slow",
	.details =
		"It compares the slowest 1% with the middle half, and ranks what sets them apart:\n"
		"a function beneath, a wait, an interrupt, a task, a CPU, a size.",
	.examples = EXAMPLES("kanalyze explain msg.krec -f do_msgrcv",
			     "kanalyze explain boot.krec -k io --json"),
	.shared = TAKES_SPANS | TAKES_ROWS | TAKES_JSON | TAKES_CSV,
	.run = explain_run,
};
COMMAND(explain_command);
