// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/watch.h"
#include "analyze/query/command.h"
#include "analyze/render/values.h"
#include "base/units.h"

#define DEFAULT_GROUPS 10
#define GROUP_LINES 7 /* in text, besides those of its buckets after the first */

struct latency_args {
	const char *value;
};

/* A row of figures for each group. Its last cell says which group, once the rows are sorted. */
struct latencies {
	const struct summary *summary;
	struct table table;
	size_t first_figure;
};

static void latencies_release(struct latencies *latencies)
{
	table_release(&latencies->table);
}

static void columns_add(struct latencies *latencies)
{
	const struct summary *summary = latencies->summary;
	const struct table_column columns[] = {
		{ "count", 0, "count" },
		{ SUMMARY_KEY(summary, "min"), 0, "min" },
		{ SUMMARY_KEY(summary, "mean"), 0, "mean" },
		{ SUMMARY_KEY(summary, "p50"), 0, "p50" },
		{ SUMMARY_KEY(summary, "p90"), 0, "p90" },
		{ SUMMARY_KEY(summary, "p99"), 0, "p99" },
		{ SUMMARY_KEY(summary, "p999"), 0, "p99.9" },
		{ SUMMARY_KEY(summary, "max"), 0, "max" },
		{ SUMMARY_KEY(summary, "total"), SHOW_DATA_ONLY, "total" },
		{ "partial_count", SHOW_IF_ANY, "partial" },
		{ "burst_count", SHOW_DATA_ONLY },
		{ 0 },
	};

	groups_add_columns(&summary->groups, &latencies->table);
	latencies->first_figure = latencies->table.columns.count;
	table_add_columns(&latencies->table, columns);
	vec_each(&summary->extras, extra)
		table_add_columns(&latencies->table, extra->extension->columns);
}

static void rows_add(struct latencies *latencies, const struct analysis *analysis)
{
	static const unsigned permilles[] = { 500, 900, 990, 999, 1000 };
	const struct summary *summary = latencies->summary;
	struct table *table = &latencies->table;

	table_add_column(table, (struct table_column){ "group", SHOW_TEXT_ONLY | SHOW_DATA_ONLY });
	for (size_t i = 0; i < summary->groups.all.count; i++) {
		const struct group *group = summary->groups.all.items[i];
		const struct stats *stats = group->state;
		const struct histogram *histogram = &stats->histogram;

		if (!stats->all.count)
			continue;
		group_add_cells(&summary->groups, group, table);
		table_add(table, value_of(FORM_COUNT, histogram->count));
		table_add(table, summary_value(summary, histogram->count, histogram->min));
		table_add(table,
			  summary_value(summary, histogram->count, histogram_mean(histogram)));
		for (size_t p = 0; p < ARRAY_SIZE(permilles); p++)
			table_add(table,
				  summary_value(summary, histogram->count,
						histogram_percentile(histogram, permilles[p])));
		table_add(table, summary_value(summary, true, stats->all.amount));
		table_add(table, value_of(FORM_COUNT, stats->partial));
		table_add(table, value_of(FORM_COUNT, stats->in_bursts));
		summary_add_extras(summary, analysis, group, table);
		table_add(table, value_of(FORM_INT, i));
	}
}

static const struct group *group_of(const struct latencies *latencies, size_t row)
{
	const struct table *table = &latencies->table;

	return latencies->summary->groups.all
		.items[table_row(table, row)[table->columns.count - 1].bits];
}

static const struct histogram *histogram_of(const struct latencies *latencies, size_t row)
{
	return &((const struct stats *)group_of(latencies, row)->state)->histogram;
}

static void figures_print(const struct latencies *latencies, size_t row, struct document *doc)
{
	const struct table *table = &latencies->table;
	const struct histogram *histogram = histogram_of(latencies, row);
	AUTO_TABLE struct table figures = { 0 };

	document_gap(doc);
	group_print_heading(&latencies->summary->groups, group_of(latencies, row), doc);
	if (histogram->count) {
		document_histogram(doc, histogram, summary_value(latencies->summary, true, 0).form);
		document_gap(doc);
	}
	for (size_t i = latencies->first_figure; i < table->columns.count; i++) {
		table_add_column(&figures, table->columns.items[i]);
		table_add(&figures, table_row(table, row)[i]);
	}
	document_table(doc, &figures, NULL, FOR_PEOPLE);
}

static void buckets_write(const struct latencies *latencies, size_t row, struct document *doc)
{
	const struct table *table = &latencies->table;
	const struct histogram *histogram = histogram_of(latencies, row);
	u64 counts[HISTOGRAM_BUCKETS];

	document_open_object(doc, NULL);
	document_members(doc, table, row);
	document_open_array(doc, "buckets");
	histogram_buckets(histogram, counts);
	for (unsigned i = bucket_of(histogram->min);
	     histogram->count && i <= bucket_of(histogram->max); i++) {
		document_open_object(doc, NULL);
		document_number(doc, SUMMARY_KEY(latencies->summary, "low"), bucket_low(i));
		document_number(doc, SUMMARY_KEY(latencies->summary, "high"),
				MIN(bucket_high(i), INT64_MAX));
		document_number(doc, "count", counts[i]);
		document_close_object(doc);
	}
	document_close_array(doc);
	document_close_object(doc);
}

/* A row for each bucket, which repeats the figures of its group. */
static void buckets_tabulate(const struct latencies *latencies, struct document *doc)
{
	const struct table *table = &latencies->table;
	const struct table_column bucket_columns[] = {
		{ SUMMARY_KEY(latencies->summary, "low") },
		{ SUMMARY_KEY(latencies->summary, "high") },
		{ "bucket_count" },
		{ 0 },
	};
	AUTO_TABLE struct table buckets = { 0 };
	u64 counts[HISTOGRAM_BUCKETS];

	/* Those of extensions come last, since they are the newest. */
	size_t first_extra = table->columns.count - 1;

	vec_each(&latencies->summary->extras, extra)
		for (const struct table_column *column = extra->extension->columns; column->key;
		     column++)
			first_extra--;
	for (size_t c = 0; c < table->columns.count; c++) {
		if (c == first_extra)
			table_add_columns(&buckets, bucket_columns);
		table_add_column(&buckets, table->columns.items[c]);
	}
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct histogram *histogram = histogram_of(latencies, row);

		histogram_buckets(histogram, counts);
		for (unsigned i = bucket_of(histogram->min); i <= bucket_of(histogram->max); i++) {
			for (size_t c = 0; c < first_extra; c++)
				table_add(&buckets, table_row(table, row)[c]);
			table_add(&buckets, value_if(histogram->count, FORM_INT, bucket_low(i)));
			table_add(&buckets, value_if(histogram->count, FORM_INT,
						     MIN(bucket_high(i), INT64_MAX)));
			table_add(&buckets, value_of(FORM_COUNT, counts[i]));
			for (size_t c = first_extra; c < table->columns.count; c++)
				table_add(&buckets, table_row(table, row)[c]);
		}
	}
	document_table(doc, &buckets, NULL, FOR_CSV);
}

static const char *value_describe(const struct field_info *value)
{
	return value == FIELD_OF(self)		   ? "self time"
	       : value == FIELD_OF(corrected)	   ? "corrected duration"
	       : value == FIELD_OF(corrected_self) ? "corrected self time"
						   : value->name;
}

static void title_print(const struct latencies *latencies, const struct query *query,
			struct document *doc)
{
	AUTO_BUFFER struct buffer subject = { 0 };

	vec_each(&query->functions, name)
		buffer_printf(&subject, "%s%s", subject.count ? ", " : "calls of ", *name);
	if (!subject.count)
		buffer_printf(&subject, "%s spans", kinds_format(query->kinds).text);
	if (table_rows(&latencies->table))
		document_line(doc, STYLE_PLAIN, "The %s of %s",
			      value_describe(latencies->summary->value), buffer_string(&subject));
	else
		document_line(doc, STYLE_PLAIN, "No %s.", buffer_string(&subject));
}

static void latencies_print(const struct latencies *latencies, const struct query *query,
			    struct document *doc)
{
	const struct table *table = &latencies->table;

	title_print(latencies, query, doc);
	document_string(doc, "value", latencies->summary->value->key);
	document_open_array(doc, "groups");
	for (size_t row = 0; row < table_rows(table); row++) {
		figures_print(latencies, row, doc);
		buckets_write(latencies, row, doc);
	}
	document_close_array(doc);
	document_number(doc, "omitted_groups", table->omitted);
	buckets_tabulate(latencies, doc);
	if (!table->omitted)
		return;
	document_gap(doc);
	document_line(doc, STYLE_PLAIN, "(%s more group%s; -n 0 shows all)",
		      count_format(table->omitted).text, plural(table->omitted));
}

/* One histogram of unlike things describes none of them. */
static struct field_list latency_grouping(const struct query *query)
{
	struct field_list by = query->by;
	bool one_function =
		query->functions.count == 1 && !strpbrk(query->functions.items[0], "*?[");

	if (!by.count && kinds_several(query->kinds))
		field_list_add(&by, FIELD_OF(kind));
	else if (!by.count && query->functions.count && !one_function)
		field_list_add(&by, FIELD_OF(name));
	return by;
}

struct printing {
	struct analysis *analysis;
	struct sort_key key;
};

/* How many of the sorted groups fit in @lines. The first is shown in any case. */
static size_t groups_fitting(const struct latencies *latencies, size_t lines)
{
	size_t row = 0;

	for (size_t used = 0; row < table_rows(&latencies->table); row++) {
		const struct histogram *histogram = histogram_of(latencies, row);

		used += bucket_of(histogram->max) - bucket_of(histogram->min) + GROUP_LINES;
		if (row && used > lines)
			break;
	}
	return row;
}

static void summary_print(void *context, struct summary *summary, size_t most_lines,
			  struct document *doc)
{
	const struct printing *printing = context;
	const struct query *query = printing->analysis->query;
	const size_t sections = query->interval_ns != 0;
	AUTO(latencies_release) struct latencies latencies = { summary };

	summary_correction_note(summary, printing->analysis);
	columns_add(&latencies);
	rows_add(&latencies, printing->analysis);
	table_sort(&latencies.table, sections, printing->key);
	table_limit(&latencies.table, sections,
		    MIN(query_row_limit(query, DEFAULT_GROUPS),
			groups_fitting(&latencies, most_lines)));
	latencies_print(&latencies, query, doc);
}

static bool latency_run(struct analysis *analysis, void *args, struct document *doc,
			struct error *err)
{
	const struct query *query = analysis->query;
	const struct field_list by = latency_grouping(query);
	AUTO_SUMMARY struct summary summary = { 0 };
	AUTO(latencies_release) struct latencies latencies = { &summary };
	struct printing printing = { analysis };
	const struct field_info *value;

	if (!((const struct latency_args *)args)->value)
		marks_note(analysis);
	if (!summary_value_parse(((const struct latency_args *)args)->value, query->kinds, &value,
				 err))
		return false;
	if (!((const struct latency_args *)args)->value && document_is_for(doc, FOR_PEOPLE))
		value = best_duration_field(query->kinds);
	summary_init(&summary, query, query->kinds, &by, value);
	summary_extend_by(&summary, &corrected_extension);
	columns_add(&latencies);
	return sort_key_parse(&latencies.table.columns, query->sort ?: "count", &printing.key,
			      err) &&
	       summary_report(&summary, analysis,
			      &(struct summary_printer){ &printing, summary_print }, doc, err);
}

static const struct option_spec options[] = {
	{ "value", 0, "FIELD",
	  "show this time or size (delay, self, bytes) in place of the duration",
	  INTO(struct latency_args, value) },
	{ 0 },
};

const struct command latency_command = {
	.name = "latency",
	.summary = "a histogram and percentiles of how long spans took",
	.details =
		"Buckets are powers of two, and percentiles are within 1%. With --by, text shows\n"
		"the 10 groups with the most spans; JSON and CSV show all.",
	.examples = EXAMPLES("kanalyze latency msg.krec -f do_msgrcv",
			     "kanalyze latency boot.krec -k io --by device,op",
			     "krec -o - | kanalyze latency - -k runq --interval 1s",
			     "kanalyze latency boot.krec -k runq --time 10s,20s --json"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_BY | TAKES_INTERVAL | TAKES_LIVE | TAKES_TABLE,
	.options = options,
	.args_bytes = sizeof(struct latency_args),
	.sort_columns = "count min mean p50 p90 p99 p999 max total",
	.run = latency_run,
};
