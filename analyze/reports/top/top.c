// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/inclusive.h"
#include "analyze/aggregate/watch.h"
#include "analyze/query/command.h"
#include "analyze/reports/top/processes.h"

#define DEFAULT_ROWS 20
#define SPARE_ROWS 4096

struct top_args {
	const char *value;
	bool tree;
};

static struct field_list top_grouping(const struct query *query)
{
	struct field_list by = query->by;

	if (by.count)
		return by;
	if (kinds_several(query->kinds))
		field_list_add(&by, FIELD_OF(kind));
	field_list_add(&by, FIELD_OF(name));
	return by;
}

/* A row is larger than its group, so those that cannot be among the first go early. */
static void rows_choose(const struct summary *summary, const struct analysis *analysis,
			struct sort_key key, size_t limit, struct table *table)
{
	const size_t sections = analysis->query->interval_ns != 0;
	size_t kept = 0;

	vec_each(&summary->groups.all, group) {
		summary_add_row(summary, analysis, *group, table);
		if (*group != vec_last(&summary->groups.all) &&
		    (limit == SIZE_MAX || table_rows(table) < 2 * kept + SPARE_ROWS))
			continue;
		table_sort(table, sections, key);
		table_limit(table, sections, limit);
		kept = table_rows(table);
	}
}

struct printing {
	struct analysis *analysis;
	struct sort_key key;
};

static void groups_print(void *context, struct summary *summary, size_t most_rows,
			 struct document *doc)
{
	const struct printing *printing = context;
	struct analysis *analysis = printing->analysis;
	const struct query *query = analysis->query;
	AUTO_TABLE struct table table = { 0 };

	summary_correction_note(summary, analysis);
	inclusive_settle(summary);
	summary_add_columns(summary, &table);
	rows_choose(summary, analysis, printing->key,
		    MIN(query_row_limit(query, DEFAULT_ROWS), most_rows), &table);
	if (kinds_any(query->kinds, PROPERTY_NESTS) && !query->functions.count &&
	    summary->all.count)
		analysis_note(analysis, "A call's total includes the calls beneath it; self times "
					"add up without overlap.");
	document_table(doc, &table, "rows", table_rows(&table) ? FOR_ALL : FOR_PROGRAMS);
	if (!table_rows(&table))
		document_line(doc, STYLE_PLAIN, "No %s spans.", kinds_format(query->kinds).text);
	document_number(doc, "omitted_rows", table.omitted);
}

static bool groups_run(struct analysis *analysis, const struct top_args *args, struct document *doc,
		       struct error *err)
{
	const struct query *query = analysis->query;
	const struct field_list by = top_grouping(query);

	AUTO_SUMMARY struct summary summary = { 0 };
	AUTO_TABLE struct table table = { 0 };
	struct printing printing = { analysis };
	const struct field_info *value;

	if (!summary_value_parse(args->value, query->kinds, &value, err))
		return false;
	if (!args->value && value == FIELD_OF(duration) && document_is_for(doc, FOR_PEOPLE))
		value = best_duration_field(query->kinds);
	summary_init(&summary, query, query->kinds, &by, value);
	summary_extend(&summary);
	summary_add_columns(&summary, &table);
	return sort_key_parse(&table.columns,
			      query->sort
				      ?: summary_is_count(&summary) ? "count"
								    : "total",
			      &printing.key, err) &&
	       summary_report(&summary, analysis,
			      &(struct summary_printer){ &printing, groups_print }, doc, err);
}

static bool top_run(struct analysis *analysis, void *context, struct document *doc,
		    struct error *err)
{
	const struct top_args *args = context;
	const struct query *query = analysis->query;

	if (!args->tree)
		return groups_run(analysis, args, doc, err);
	if (!kinds_are(query->kinds, PROPERTY_LIFETIME))
		return fail(err, ERR_USAGE, "--tree shows processes, and needs -k exec");
	if (query->by.count || query->interval_ns || query->live || query->sort || args->value)
		return fail(
			err, ERR_USAGE,
			"--tree has a row for each process, the costliest first, so it takes no --by, --interval, --sort or --value");
	return processes_print(analysis, doc, err);
}

static const struct option_spec options[] = {
	{ "value", 0, "FIELD", "sum up this time, size or argument, in place of the duration",
	  INTO(struct top_args, value) },
	{ "tree", 0, NULL, "with -k exec, the tree of processes, with their CPU and wall time",
	  INTO(struct top_args, tree) },
	{ 0 },
};

const struct command top_command = {
	.name = "top",
	.summary = "count, total and percentiles for each group of spans",
	.details =
		"The default kind is cpu, groups are by name, and the largest total comes first.\n"
		"Text shows 20 rows (for each interval); JSON and CSV show all.",
	.examples = EXAMPLES("kanalyze top boot.krec --by function,object --sort inclusive",
			     "kanalyze top boot.krec -k offcpu --by comm,name",
			     "kanalyze top boot.krec -k oncpu --by cgroup --interval 1s",
			     "krec -o - | kanalyze top - --interval 1s",
			     "kanalyze top build.krec -k exec --tree",
			     "kanalyze top boot.krec -k io --by device,op --sort p99 --json"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_BY | TAKES_INTERVAL | TAKES_LIVE | TAKES_TABLE,
	.default_kinds = "cpu",
	.options = options,
	.args_bytes = sizeof(struct top_args),
	.sort_columns =
		"count total share min mean p50 p90 p99 max inclusive self errors bytes iops depth",
	.run = top_run,
};
