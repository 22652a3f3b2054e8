// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/explain/slowest.h"

#include "analyze/render/table.h"
#include "base/units.h"

#define DEFAULT_ROWS 10
#define MOSTLY 0.8

static u64 mean_ns(const struct contrast *contrast, enum cohort cohort)
{
	return (u64)contrast_mean(contrast, contrast->total_ns, cohort);
}

static void causes_tabulate(const struct causes *causes, size_t limit, struct table *table)
{
	static const struct table_column columns[] = {
		{ "type" },    { "subject" },	 { "waker" },	   { "description" },	{ "share" },
		{ "slow_ns" }, { "typical_ns" }, { "slow_spans" }, { "typical_spans" }, { 0 },
	};

	table_add_columns(table, columns);
	for (size_t i = 0; i < MIN(causes->count, limit); i++) {
		const struct cause *cause = &causes->items[i];

		table_add(table, value_string(cause->type));
		table_add(table, cause->subject);
		table_add(table, value_text(cause->waker));
		table_add(table, value_string(cause->description));
		table_add(table, value_real(cause->share));
		for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
			table_add(table,
				  value_if(cause->timed, FORM_TIME, (u64)cause->mean_ns[cohort]));
		for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
			table_add(table, value_of(FORM_COUNT, cause->spans[cohort]));
	}
}

static void cohorts_write(const struct contrast *contrast, struct json *json)
{
	json_number(json, "count", contrast->count);
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++) {
		bool any = contrast->spans[cohort];

		json_open_object(json, cohort == COHORT_SLOW ? "slow" : "typical");
		json_number(json, "count", contrast->spans[cohort]);
		json_value(json, "mean_ns", value_if(any, FORM_TIME, mean_ns(contrast, cohort)));
		json_value(json, "from_ns",
			   value_if(any, FORM_TIME,
				    cohort == COHORT_SLOW ? contrast->slow_from_ns
							  : contrast->typical_from_ns));
		json_close_object(json);
	}
}

static void cause_print(const struct contrast *contrast, const struct cause *cause, size_t rank,
			struct output *out)
{
	fputc('\n', out->file);
	output_prose(out, STYLE_HEADING, "%zu. %s", rank, cause->description);
	if (cause->timed)
		output_line(
			out, STYLE_PLAIN, "   %.0f%% of the extra time: %s against %s, on average",
			100 * cause->share, duration_format((u64)cause->mean_ns[COHORT_SLOW]).text,
			duration_format((u64)cause->mean_ns[COHORT_TYPICAL]).text);
	output_line(out, STYLE_PLAIN, "   in %s of the %s slow ones, and in %.*f%% of the typical",
		    count_format(cause->spans[COHORT_SLOW]).text,
		    count_format(contrast->spans[COHORT_SLOW]).text,
		    cause->spans[COHORT_TYPICAL] != 0,
		    100 * contrast_mean(contrast, cause->spans, COHORT_TYPICAL));
}

static void rest_print(const struct causes *causes, struct output *out)
{
	double share = 0;

	vec_each(causes, cause)
		share += cause->timed ? cause->share : 0;
	if (share <= 0 || share >= MOSTLY)
		return;
	fputc('\n', out->file);
	output_prose(
		out, STYLE_PLAIN,
		"The other %.0f%% of the extra time is spread too evenly to blame on any part.",
		100 * (1 - share));
}

static void nothing_print(const struct contrast *contrast, struct output *out)
{
	if (contrast_ratio(contrast) < SLOWER_AT_LEAST) {
		output_prose(out, STYLE_HEADING,
			     "Found no cause: the slowest are hardly slower than the rest.");
		return;
	}
	output_prose(
		out, STYLE_HEADING,
		"Found no cause: no function, wait, interrupt, task, CPU, size or moment sets the "
		"slow ones apart.");
	if (contrast->kinds == KIND_BIT(call))
		output_prose(out, STYLE_PLAIN,
			     "The extra time is spread evenly, or lies in functions that were not "
			     "probed; a greater --depth when recording can tell.");
}

static void text_print(const struct contrast *contrast, const struct causes *causes,
		       const struct query *query, struct output *out)
{
	size_t shown = MIN(causes->count, query_row_limit(query, DEFAULT_ROWS));
	bool one_function = query->functions.count == 1;
	AUTO_FREE char *subject = one_function
					  ? xasprintf("calls of %s", query->functions.items[0])
					  : xasprintf("%s spans", kinds_format(query->kinds).text);

	if (contrast->count < CONTRAST_MIN_SPANS)
		return output_prose(out, STYLE_HEADING,
				    "Found no cause: it takes %d %s to compare, and there are %s.",
				    CONTRAST_MIN_SPANS, subject,
				    count_format(contrast->count).text);
	if (contrast->spans[COHORT_SLOW])
		output_prose(
			out, STYLE_PLAIN,
			"The slowest %s of %s %s took %s on average, %.1f times the typical %s.",
			count_format(contrast->spans[COHORT_SLOW]).text,
			count_format(contrast->count).text, subject,
			duration_format(mean_ns(contrast, COHORT_SLOW)).text,
			contrast_ratio(contrast),
			duration_format(mean_ns(contrast, COHORT_TYPICAL)).text);
	if (!shown)
		return nothing_print(contrast, out);
	for (size_t i = 0; i < shown; i++)
		cause_print(contrast, &causes->items[i], i + 1, out);
	if (shown < causes->count)
		fprintf(out->file, "\n(%zu more; -n 0 shows all)\n", causes->count - shown);
	rest_print(causes, out);
}

void contrast_print(const struct contrast *contrast, const struct causes *causes,
		    const struct query *query, struct output *out)
{
	AUTO_TABLE struct table table = { 0 };

	if (out->format == FORMAT_TEXT)
		return text_print(contrast, causes, query, out);
	if (out->format == FORMAT_JSON)
		cohorts_write(contrast, &out->json);
	causes_tabulate(causes, query_row_limit(query, DEFAULT_ROWS), &table);
	table_print(&table, "causes", out);
}
