// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/command.h"
#include "analyze/reports/diff/counts.h"
#include "analyze/reports/diff/graph.h"
#include "analyze/reports/diff/print.h"

#define DEFAULT_THRESHOLD 0.1
#define THRESHOLD_MAX_PERCENT 1e6
/* Running is the same time as the samples, and how long programs live says little. */
#define NOT_USUALLY_COMPARED (PROPERTY_RUNNING | PROPERTY_LIFETIME)

struct threshold {
	bool given;
	double part;
};

struct diff_args {
	struct threshold threshold;
	bool flame;
	const char *per;
};

static bool option_threshold(const char *value, void *into, struct error *err)
{
	char *end;
	double percent = strtod(value, &end);
	const char *unit = end + strspn(end, " ");

	if (end == value || (*unit && strcmp(unit, "%") != 0) ||
	    !(percent >= 0 && percent <= THRESHOLD_MAX_PERCENT))
		return fail(err, ERR_USAGE, "'%s' is no percentage; try 5 or 2.5%%", value);
	*(struct threshold *)into = (struct threshold){ true, percent / 100 };
	return true;
}

static bool graph_run(struct sides *sides, const struct requests *requests, double threshold,
		      struct document *doc, struct error *err)
{
	const struct query *query = sides->analysis->query;
	AUTO_BUFFER struct buffer svg = { 0 };

	if (doc->out->terminal || query->json || query->csv || query->html)
		return fail(err, ERR_USAGE, "--flame writes an SVG file, as with -o diff.svg");
	if (!diff_graph_draw(sides, query->kinds.all ? kinds_with(PROPERTY_SAMPLE) : query->kinds,
			     requests, threshold, &svg, err))
		return false;
	fwrite(svg.items, 1, svg.count, doc->out->file);
	return true;
}

static bool diff_run(struct analysis *analysis, void *context, struct document *doc,
		     struct error *err)
{
	const struct diff_args *args = context;
	const double threshold = args->threshold.given ? args->threshold.part : DEFAULT_THRESHOLD;
	const struct query *query = analysis->query;
	const struct kinds asked = query->kind_lists.count
					   ? query->kinds
					   : kinds_without(query->kinds, NOT_USUALLY_COMPARED);
	/* JSON and CSV have the counts in every row. */
	const struct kinds marks = kinds_without(
		kinds_select(asked, document_is_for(doc, FOR_PEOPLE) ? PROPERTY_INSTANT : 0),
		PROPERTY_SAMPLE);
	const struct kinds kinds = kinds_difference(asked, marks);
	AUTO(comparison_release) struct comparison comparison = { 0 };
	AUTO(requests_release) struct requests requests = { 0 };
	struct sides sides;

	if (args->per && !kinds_count(kinds))
		return fail(err, ERR_USAGE,
			    "--per divides time, and %s takes none; --json has the counts",
			    kinds_format(marks).text);
	if (!sides_init(&sides, analysis, err) ||
	    (args->per && !requests_count(&requests, &sides, args->per, err)))
		return false;
	if (args->flame)
		return graph_run(&sides, &requests, threshold, doc, err);
	if (!kinds_count(kinds))
		return counts_compare(&sides, threshold, doc, err);
	if (kinds_count(marks))
		analysis_note(
			analysis,
			"These take no time, so they are left out: %s. With only such kinds, -k compares their counts.",
			kinds_format(marks).text);
	if (!comparison_collect(&comparison, &sides, kinds, !query->kinds.all, err))
		return false;

	AUTO(changes_release)
	struct changes changes = changes_find(&comparison, &requests, threshold,
					      query_row_limit(query, CHANGES_DEFAULT_ROWS));

	changes_print(&comparison, &changes, &requests, threshold, doc);
	return true;
}

static const struct option_spec options[] = {
	{ "threshold", 0, "PERCENT", "the smallest change that counts; 10 by default",
	  INTO_AS(option_threshold, struct diff_args, threshold) },
	{ "per", 0, "KIND", "compare the cost of each span of KIND, such as response",
	  INTO(struct diff_args, per) },
	{ "flame", 0, NULL, "write a differential flame graph, of cpu unless -k or -f says",
	  INTO(struct diff_args, flame) },
	{ 0 },
};

const struct command diff_command = {
	.name = "diff",
	.summary = "what got slower or faster between two captures",
	.details =
		"It takes BEFORE and AFTER, each a capture or a folder of them, and by default\n"
		"compares the kinds that both have, by name and along call paths. Changes are\n"
		"ranked by the time that they add or save. With -f, each function of the tree has\n"
		"a row.",
	.examples = EXAMPLES("kanalyze diff before.krec after.krec",
			     "kanalyze diff before.krec after.krec -f do_msgrcv",
			     "kanalyze diff before.krec after.krec --per response",
			     "kanalyze diff before.krec after.krec -k io --by device,op",
			     "kanalyze diff before.krec after.krec --flame -o diff.svg"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_BY | (TAKES_TABLE & ~TAKES_SORT),
	.default_kinds = "all",
	.options = options,
	.args_bytes = sizeof(struct diff_args),
	.run = diff_run,
};
