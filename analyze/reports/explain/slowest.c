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

static void causes_tabulate(const struct causes *causes, bool corrected, size_t limit,
			    struct table *table)
{
	static const struct table_column columns[] = {
		{ "type" },    { "subject" },	 { "waker" },	   { "description" },	{ "share" },
		{ "slow_ns" }, { "typical_ns" }, { "slow_spans" }, { "typical_spans" }, { 0 },
	};

	table_add_columns(table, columns);
	if (corrected)
		table_add_columns(table, (const struct table_column[]){ { "corrected_slow_ns" },
									{ "corrected_typical_ns" },
									{ 0 } });
	for (size_t i = 0; i < MIN(causes->count, limit); i++) {
		const struct cause *cause = &causes->items[i];

		table_add(table, value_string(cause->type));
		table_add(table, cause->subject);
		table_add(table, value_text(cause->waker));
		table_add(table, value_string(cause->description));
		table_add(table, value_real(cause->share));
		for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
			table_add(table, value_if(cause->timed, FORM_TIME,
						  (u64)cause->measured_ns[cohort]));
		for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++)
			table_add(table, value_of(FORM_COUNT, cause->spans[cohort]));
		for (enum cohort cohort = 0; corrected && cohort < COHORT_COUNT; cohort++)
			table_add(table,
				  value_if(cause->timed, FORM_TIME, (u64)cause->mean_ns[cohort]));
	}
}

static void cohorts_write(const struct contrast *contrast, struct document *doc)
{
	document_number(doc, "count", contrast->count);
	document_number(doc, "all_count", contrast->all.count);
	document_number(doc, "all_total_ns", contrast->all.amount);
	for (enum cohort cohort = 0; cohort < COHORT_COUNT; cohort++) {
		bool any = contrast->spans[cohort];

		document_open_object(doc, cohort == COHORT_SLOW ? "slow" : "typical");
		document_number(doc, "count", contrast->spans[cohort]);
		document_value(
			doc, "mean_ns",
			value_if(any, FORM_TIME,
				 (u64)contrast_mean(contrast, contrast->measured_ns, cohort)));
		document_value(doc, "from_ns",
			       value_if(any, FORM_TIME, contrast->measured_from_ns[cohort]));
		if (kinds_any(contrast->kinds, PROPERTY_NESTS))
			document_value(doc, "corrected_mean_ns",
				       value_if(any, FORM_TIME, mean_ns(contrast, cohort)));
		document_close_object(doc);
	}
}

static void cause_print(const struct contrast *contrast, const struct cause *cause, size_t rank,
			struct document *doc)
{
	document_gap(doc);
	document_prose(doc, STYLE_HEADING, "%zu. %s", rank, cause->description);
	if (cause->timed && cause->share < 0.01)
		document_line(
			doc, STYLE_PLAIN,
			"   enough to make these slow, though a few far slower ones have nearly all the extra time");
	else if (cause->timed)
		document_line(
			doc, STYLE_PLAIN, "   %.0f%% of the extra time: %s against %s, on average",
			100 * cause->share, duration_format((u64)cause->mean_ns[COHORT_SLOW]).text,
			duration_format((u64)cause->mean_ns[COHORT_TYPICAL]).text);
	document_line(
		doc, STYLE_PLAIN, "   in %s of the %s slow ones, and in %.*f%% of the typical",
		count_format(cause->spans[COHORT_SLOW]).text,
		count_format(contrast->spans[COHORT_SLOW]).text, cause->spans[COHORT_TYPICAL] != 0,
		100 * contrast_mean(contrast, cause->spans, COHORT_TYPICAL));
}

static void rest_print(const struct causes *causes, struct document *doc)
{
	double share = 0;

	vec_each(causes, cause)
		share += cause->timed ? cause->share : 0;
	if (share <= 0 || share >= MOSTLY)
		return;
	document_gap(doc);
	document_prose(
		doc, STYLE_PLAIN,
		"The other %.0f%% of the extra time is spread too evenly to blame on any part.",
		100 * (1 - share));
}

static void nothing_print(const struct contrast *contrast, struct document *doc)
{
	if (contrast_ratio(contrast) < SLOWER_AT_LEAST) {
		document_prose(doc, STYLE_HEADING,
			       "Found no cause: the slowest are hardly slower than the rest.");
		return;
	}
	if (contrast->spans[COHORT_SLOW] == 1)
		return document_prose(
			doc, STYLE_HEADING,
			"Found no cause: only one is slow, which is too few to compare.");
	document_prose(
		doc, STYLE_HEADING,
		"Found no cause: no function, wait, interrupt, task, CPU, size or moment sets the "
		"slow ones apart.");
	if (kinds_are(contrast->kinds, PROPERTY_NESTS))
		document_prose(
			doc, STYLE_PLAIN,
			"The extra time is spread evenly, or lies in functions that were not "
			"probed; a greater --depth when recording can tell.");
}

static void text_print(const struct contrast *contrast, const struct causes *causes,
		       const struct query *query, struct document *doc)
{
	size_t shown = MIN(causes->count, query_row_limit(query, DEFAULT_ROWS));
	bool one_function = query->functions.count == 1;
	AUTO_FREE char *subject = one_function
					  ? xasprintf("calls of %s", query->functions.items[0])
					  : xasprintf("%s spans", kinds_format(query->kinds).text);

	if (contrast->count < CONTRAST_MIN_SPANS)
		return document_prose(
			doc, STYLE_HEADING,
			"Found no cause: it takes %d %s to compare, and there are %s.",
			CONTRAST_MIN_SPANS, subject, count_format(contrast->count).text);
	AUTO_FREE char *ratio = mean_ns(contrast, COHORT_TYPICAL)
					? xasprintf("%.1f times", contrast_ratio(contrast))
					: xstrdup("against");

	if (contrast->spans[COHORT_SLOW])
		document_prose(doc, STYLE_PLAIN,
			       "The slowest %s of %s %s took %s on average, %s the typical %s.",
			       count_format(contrast->spans[COHORT_SLOW]).text,
			       count_format(contrast->count).text, subject,
			       duration_format(mean_ns(contrast, COHORT_SLOW)).text, ratio,
			       duration_format(mean_ns(contrast, COHORT_TYPICAL)).text);
	if (!shown)
		return nothing_print(contrast, doc);
	for (size_t i = 0; i < shown; i++)
		cause_print(contrast, &causes->items[i], i + 1, doc);
	if (shown < causes->count) {
		document_gap(doc);
		document_line(doc, STYLE_PLAIN, "(%zu more; -n 0 shows all)",
			      causes->count - shown);
	}
	rest_print(causes, doc);
}

void contrast_print(const struct contrast *contrast, const struct causes *causes,
		    const struct query *query, struct document *doc)
{
	AUTO_TABLE struct table table = { 0 };

	text_print(contrast, causes, query, doc);
	cohorts_write(contrast, doc);
	causes_tabulate(causes, kinds_any(contrast->kinds, PROPERTY_NESTS),
			query_row_limit(query, DEFAULT_ROWS), &table);
	document_table(doc, &table, "causes", FOR_PROGRAMS);
}
