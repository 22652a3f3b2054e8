// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/summary.h"
#include "analyze/query/trust.h"
#include "analyze/render/bars.h"
#include "analyze/render/values.h"
#include "analyze/reports/command.h"

#define DEFAULT_GROUPS 10

struct latency_args {
	const char *value;
};

/* A row of figures for each group. Its last cell says which group, once the rows are sorted. */
struct latencies {
	struct summary summary;
	struct table table;
	size_t first_figure;
};

static void latencies_release(struct latencies *latencies)
{
	table_release(&latencies->table);
	summary_release(&latencies->summary);
}

static void columns_add(struct latencies *latencies)
{
	const struct summary *summary = &latencies->summary;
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
}

static void rows_add(struct latencies *latencies)
{
	static const unsigned permilles[] = { 500, 900, 990, 999, 1000 };
	const struct summary *summary = &latencies->summary;
	struct table *table = &latencies->table;

	table_add_column(table, (struct table_column){ "group", SHOW_TEXT_ONLY | SHOW_DATA_ONLY });
	for (size_t i = 0; i < summary->groups.all.count; i++) {
		const struct group *group = summary->groups.all.items[i];
		const struct stats *stats = group->state;
		const struct histogram *histogram = &stats->histogram;

		if (!stats->count)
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
		table_add(table, summary_value(summary, true, stats->total));
		table_add(table, value_of(FORM_COUNT, stats->partial));
		table_add(table, value_of(FORM_COUNT, stats->in_bursts));
		table_add(table, value_of(FORM_UNSIGNED, i));
	}
}

static const struct group *group_of(const struct latencies *latencies, size_t row)
{
	const struct table *table = &latencies->table;

	return latencies->summary.groups.all
		.items[table_row(table, row)[table->columns.count - 1].bits];
}

static const struct histogram *histogram_of(const struct latencies *latencies, size_t row)
{
	return &((const struct stats *)group_of(latencies, row)->state)->histogram;
}

static void print_text(const struct latencies *latencies, size_t row, struct output *out)
{
	const struct table *table = &latencies->table;
	const struct histogram *histogram = histogram_of(latencies, row);
	AUTO_TABLE struct table figures = { 0 };

	fputc('\n', out->file);
	group_print_heading(&latencies->summary.groups, group_of(latencies, row), out);
	if (histogram->count) {
		bars_print(histogram, summary_value(&latencies->summary, true, 0).form, out);
		fputc('\n', out->file);
	}
	for (size_t i = latencies->first_figure; i < table->columns.count; i++) {
		table_add_column(&figures, table->columns.items[i]);
		table_add(&figures, table_row(table, row)[i]);
	}
	table_print(&figures, NULL, out);
}

static void print_json(const struct latencies *latencies, size_t row, struct json *json)
{
	const struct table *table = &latencies->table;
	const struct histogram *histogram = histogram_of(latencies, row);
	u64 counts[HISTOGRAM_BUCKETS];

	json_open_object(json, NULL);
	for (size_t i = 0; i + 1 < table->columns.count; i++)
		json_value(json, table->columns.items[i].key, table_row(table, row)[i]);
	json_open_array(json, "buckets");
	histogram_buckets(histogram, counts);
	for (unsigned i = bucket_of(histogram->min);
	     histogram->count && i <= bucket_of(histogram->max); i++) {
		json_open_object(json, NULL);
		json_number(json, SUMMARY_KEY(&latencies->summary, "low"), bucket_low(i));
		json_number(json, SUMMARY_KEY(&latencies->summary, "high"), bucket_high(i));
		json_number(json, "count", counts[i]);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}

/* A row for each bucket, which repeats the figures of its group. */
static void print_csv(const struct latencies *latencies, struct output *out)
{
	const struct table *table = &latencies->table;
	const struct table_column bucket_columns[] = {
		{ SUMMARY_KEY(&latencies->summary, "low") },
		{ SUMMARY_KEY(&latencies->summary, "high") },
		{ "bucket_count" },
		{ 0 },
	};
	AUTO_TABLE struct table buckets = { 0 };
	u64 counts[HISTOGRAM_BUCKETS];

	vec_each(&table->columns, column)
		table_add_column(&buckets, *column);
	table_add_columns(&buckets, bucket_columns);
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct histogram *histogram = histogram_of(latencies, row);

		histogram_buckets(histogram, counts);
		for (unsigned i = bucket_of(histogram->min); i <= bucket_of(histogram->max); i++) {
			for (size_t c = 0; c < table->columns.count; c++)
				table_add(&buckets, table_row(table, row)[c]);
			table_add(&buckets,
				  value_if(histogram->count, FORM_UNSIGNED, bucket_low(i)));
			table_add(&buckets,
				  value_if(histogram->count, FORM_UNSIGNED, bucket_high(i)));
			table_add(&buckets, value_of(FORM_COUNT, counts[i]));
		}
	}
	table_print(&buckets, NULL, out);
}

static void title_print(const struct latencies *latencies, const struct query *query,
			struct output *out)
{
	AUTO_BUFFER struct buffer subject = { 0 };

	vec_each(&query->functions, name)
		buffer_printf(&subject, "%s%s", subject.count ? ", " : "calls of ", *name);
	if (!subject.count)
		buffer_printf(&subject, "%s spans", kinds_format(query->kinds).text);
	if (table_rows(&latencies->table))
		output_line(out, STYLE_PLAIN, "The %s of %s",
			    latencies->summary.value == FIELD_self
				    ? "self time"
				    : field_info(latencies->summary.value)->name,
			    buffer_string(&subject));
	else
		output_line(out, STYLE_PLAIN, "No %s.", buffer_string(&subject));
}

static void latencies_print(const struct latencies *latencies, const struct query *query,
			    struct output *out)
{
	const struct table *table = &latencies->table;

	if (out->format == FORMAT_CSV) {
		print_csv(latencies, out);
	} else if (out->format == FORMAT_JSON) {
		json_string(&out->json, "value", field_key(latencies->summary.value));
		json_open_array(&out->json, "groups");
		for (size_t row = 0; row < table_rows(table); row++)
			print_json(latencies, row, &out->json);
		json_close_array(&out->json);
		json_number(&out->json, "omitted_groups", table->omitted);
	} else {
		title_print(latencies, query, out);
		for (size_t row = 0; row < table_rows(table); row++)
			print_text(latencies, row, out);
		if (table->omitted)
			fprintf(out->file, "\n(%s more group%s; -n 0 shows all)\n",
				count_format(table->omitted).text, plural(table->omitted));
	}
}

/* One histogram of unlike things describes none of them. */
static struct field_list latency_grouping(const struct query *query)
{
	struct field_list by = query->by;
	bool one_function =
		query->functions.count == 1 && !strpbrk(query->functions.items[0], "*?[");

	if (!by.count && kinds_several(query->kinds))
		field_list_add(&by, FIELD_kind);
	else if (!by.count && query->functions.count && !one_function)
		field_list_add(&by, FIELD_name);
	return by;
}

static bool latency_run(struct analysis *analysis, void *args, struct output *out,
			struct error *err)
{
	const struct query *query = analysis->query;
	const struct field_list by = latency_grouping(query);
	const size_t sections = query->interval_ns != 0;
	AUTO(latencies_release) struct latencies latencies = { 0 };
	struct sort_key key;
	enum field value;

	if (!summary_value_parse(((const struct latency_args *)args)->value, query->kinds, &value,
				 err))
		return false;
	summary_init(&latencies.summary, query, query->kinds, &by, value);
	columns_add(&latencies);
	if (!sort_key_parse(&latencies.table.columns, query->sort ?: "count", &key, err) ||
	    !summary_collect(&latencies.summary, analysis, err))
		return false;
	rows_add(&latencies);
	table_sort(&latencies.table, sections, key);
	table_limit(&latencies.table, sections, query_row_limit(query, DEFAULT_GROUPS));
	report_begin(out);
	latencies_print(&latencies, query, out);
	report_end(analysis, out);
	return true;
}

static const struct option_spec options[] = {
	{ "value", 0, "FIELD",
	  "show this time or size (delay, self, bytes) in place of the duration",
	  INTO(struct latency_args, value) },
	{ 0 },
};

static const struct command latency_command = {
	.name = "latency",
	.summary = "a histogram and percentiles of how long spans took",
	.details =
		"Buckets are powers of two, and percentiles are within 1%. With --by, text shows\n"
		"the 10 groups with the most spans; JSON and CSV show all.",
	.examples = EXAMPLES("kanalyze latency msg.krec -f do_msgrcv",
			     "kanalyze latency boot.krec -k io --by device,op",
			     "kanalyze latency boot.krec -k runq --time 10s,20s --json"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_BY | TAKES_INTERVAL | TAKES_TABLE,
	.options = options,
	.args_bytes = sizeof(struct latency_args),
	.run = latency_run,
};
COMMAND(latency_command);
