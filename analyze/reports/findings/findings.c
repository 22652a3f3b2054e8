// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/command.h"
#include "analyze/query/trust.h"
#include "analyze/reports/findings/finding.h"

static void finding_print(const struct finding *finding, const char *text, struct document *doc)
{
	const bool is_problem = finding->severity == SEVERITY_PROBLEM;

	document_prose(doc, is_problem ? STYLE_NOTICE : STYLE_HEADING, "%s: %s",
		       is_problem ? "Problem" : "Note", finding->title);
	document_prose(doc, STYLE_PLAIN, "%s", text);
	document_prose(doc, STYLE_FAINT, "    %s", finding->command);

	document_open_object(doc, NULL);
	document_string(doc, "severity", is_problem ? "problem" : "note");
	document_string(doc, "type", finding->type);
	document_string(doc, "title", finding->title);
	document_string(doc, "text", text);
	document_string(doc, "command", finding->command);
	document_value(doc, "cost_ns", value_if(finding->cost_ns, FORM_TIME, finding->cost_ns));
	document_value(doc, "count", value_if(finding->cost_ns, FORM_COUNT, finding->episodes));
	document_value(doc, "max_ns", value_if(finding->cost_ns, FORM_TIME, finding->longest_ns));
	document_value(doc, "max_time_ns",
		       value_if(finding->cost_ns, FORM_MOMENT, finding->longest_time_ns));
	document_close_object(doc);
}

static bool findings_run(struct analysis *analysis, void *args UNUSED, struct document *doc,
			 struct error *err)
{
	AUTO(findings_release) struct findings findings = { .query = analysis->query };

	if (!findings_add_machine(&findings, analysis, NULL, err) ||
	    !findings_add_causes(&findings, analysis, err))
		return false;

	const char *calm = findings_settle(&findings);

	document_begin(doc);
	document_string(doc, "verdict", calm ?: findings.items->title);
	if (calm)
		document_prose(doc, STYLE_HEADING, "%s", calm);
	document_open_array(doc, "findings");
	vec_each(&findings, finding) {
		if (finding->severity == SEVERITY_FINE)
			break;
		if (calm || finding != findings.items)
			document_gap(doc);
		finding_print(finding, buffer_string(&finding->text), doc);
	}
	document_close_array(doc);
	report_end(analysis, doc);
	return true;
}

const struct command findings_command = {
	.name = "findings",
	.summary = "what is wrong, and who or what caused it",
	.details =
		"It finds the moments in which threads were held up, follows each to its cause,\n"
		"and ranks the causes by the time that they cost. --filter chooses who suffered.",
	.examples =
		EXAMPLES("kanalyze findings app.krec",
			 "kanalyze findings boot.krec --filter 'comm == \"nginx\"' --time 10s,20s",
			 "kanalyze findings app.krec --json"),
	.shared = TAKES_SYMBOLS | TAKES_TIME | TAKES_FILTER | TAKES_JSON,
	.habits = SHOWS_EVERY_LAYER,
	.default_kinds = "all",
	.run = findings_run,
};
