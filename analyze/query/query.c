// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/query.h"

#include <sched.h>

#include "base/units.h"

#define MAX_SPARE_THREADS 255

static bool option_optional_count(const char *value, void *into, struct error *err)
{
	struct optional_count *count = into;

	count->given = true;
	return count_parse(value, &count->count, err);
}

#define AS(parser, member) INTO_AS(parser, struct query, member)

static const struct shared_row {
	u32 needs; /* 0 for every command */
	struct option_spec spec;
} shared_rows[] = {
	{ TAKES_KINDS,
	  { "kind", 'k', "KINDS",
	    "the kinds of span, with commas or globs; `kanalyze fields` lists them",
	    AS(option_strings, kind_lists) } },
	{ TAKES_FUNCTIONS,
	  { "function", 'f', "FUNC", "the calls of FUNC; repeatable, and takes globs",
	    AS(option_strings, functions) } },
	{ TAKES_BY,
	  { "by", 0, "FIELDS", "group by these fields, with commas",
	    AS(option_strings, by_lists) } },
	{ TAKES_FILTER,
	  { "filter", 0, "EXPR",
	    "only the spans that match, such as 'comm ~ \"pg*\" && duration > 10ms'; @FILE reads it from a file; repeatable",
	    AS(option_strings, filters) } },
	{ TAKES_FILTER,
	  { "during", 0, "EXPR", "only the spans inside a span of their thread that matches",
	    AS(option_strings, durings) } },
	{ TAKES_TIME,
	  { "time", 0, "FROM,TO",
	    "only this part, from the start (1s,2.5s) or by the clock (14:05:09,14:05:10); either "
	    "end may be left out",
	    AS(option_window, window) } },
	{ TAKES_INTERVAL,
	  { "interval", 0, "TIME", "report each interval of this length apart",
	    AS(option_duration, interval_ns) } },
	{ TAKES_LIVE,
	  { "live", 0, NULL,
	    "print each --interval as soon as it has passed, as text from a pipe does unasked",
	    AS(option_flag, live) } },
	{ TAKES_FILTER,
	  { "bursts", 0, NULL, "also use what was recorded while krec's bursts of probes ran",
	    AS(option_flag, bursts) } },
	{ TAKES_IDLE,
	  { "idle", 0, NULL,
	    "include the waits that are otherwise totalled apart, such as those of idle threads",
	    AS(option_flag, idle) } },
	{ TAKES_KINDS | TAKES_FILTER,
	  { "all-layers", 0, NULL, "include the block requests that repeat those of a device above",
	    AS(option_flag, all_layers) } },
	{ TAKES_SYMBOLS,
	  { "symbols", 0, "DIR",
	    "add names and inlined frames from the debug files under DIR; repeatable",
	    AS(option_strings, symbols.paths) } },
	{ TAKES_SYMBOLS,
	  { "debuginfod", 0, NULL, "download debug files from the servers in DEBUGINFOD_URLS",
	    AS(option_flag, symbols.debuginfod) } },
	{ TAKES_SYMBOLS,
	  { "lines", 0, NULL, "add file:line to each function that has a debug file",
	    AS(option_flag, symbols.lines) } },
	{ TAKES_SORT,
	  { "sort", 0, "COLUMN", "order by COLUMN; add :asc or :desc to choose the direction",
	    AS(option_string, sort) } },
	{ TAKES_ROWS,
	  { "rows", 'n', "ROWS", "show at most ROWS; 0 shows all",
	    AS(option_optional_count, rows) } },
	{ TAKES_JSON, { "json", 0, NULL, "write JSON", AS(option_flag, json) } },
	{ TAKES_JSON, { "html", 0, NULL, "write an HTML page", AS(option_flag, html) } },
	{ TAKES_CSV, { "csv", 0, NULL, "write CSV", AS(option_flag, csv) } },
	{ 0, { "output", 'o', "FILE", "write to FILE", AS(option_string, output_path) } },
	{ 0,
	  { "threads", 'j', "N",
	    "work on N more threads (default: one for each further CPU); the output is the same for any",
	    AS(option_optional_count, threads) } },
	{ 0, { "help", 'h', NULL, "show this help", AS(option_flag, help) } },
};

struct option_specs query_options(u32 shared)
{
	struct option_specs specs = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(shared_rows); i++)
		if ((shared_rows[i].needs & shared) == shared_rows[i].needs)
			vec_push(&specs, shared_rows[i].spec);
	vec_push(&specs, (struct option_spec){ 0 });
	return specs;
}

static bool kinds_resolve(struct query *query, const struct schema *schema,
			  const char *default_kinds, struct error *err)
{
	query->kinds = (struct kinds){ schema };
	vec_each(&query->kind_lists, list)
		if (!kinds_parse(schema, *list, &query->kinds, err)) {
			error_prepend(err, "-k: ");
			return false;
		}

	const struct kinds others = kinds_without(query->kinds, PROPERTY_NESTS);

	if (query->functions.count && kinds_count(others))
		return fail(
			err, ERR_USAGE,
			"-f selects measured calls, so it does not go with -k %s; drop one of them",
			kinds_format(others).text);
	if (query->functions.count)
		query->kinds = kinds_union(query->kinds, kinds_with(PROPERTY_NESTS));
	return kinds_count(query->kinds) || !default_kinds ||
	       kinds_parse(schema, default_kinds, &query->kinds, err);
}

bool query_resolve(struct query *query, const struct schema *schema, const char *default_kinds,
		   struct error *err)
{
	if (query->json + query->csv + query->html > 1)
		return fail(err, ERR_USAGE, "choose one of --json%s --csv%s",
			    query->html ? "," : " and", query->html ? " and --html" : "");
	if (!kinds_resolve(query, schema, default_kinds, err))
		return false;
	query->by.count = 0;
	if (field_list_parse(query->kinds, &query->by_lists, &query->by, err))
		return true;
	error_prepend(err, "--by: ");
	return false;
}

size_t query_row_limit(const struct query *query, size_t text_default)
{
	if (query->rows.given)
		return query->rows.count ?: SIZE_MAX;
	return query->json || query->csv ? SIZE_MAX : text_default;
}

unsigned query_spare_threads(const struct query *query)
{
	cpu_set_t allowed;

	if (query->threads.given)
		return (unsigned)MIN(query->threads.count, MAX_SPARE_THREADS);
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return MAX_SPARE_THREADS; /* there are more CPUs than the set can hold */
	return (unsigned)MIN(CPU_COUNT(&allowed) - 1, MAX_SPARE_THREADS);
}

void query_release(struct query *query)
{
	vec_release(&query->paths);
	vec_release(&query->kind_lists);
	vec_release(&query->by_lists);
	vec_release(&query->functions);
	vec_release(&query->symbols.paths);
	vec_release(&query->filters);
	vec_release(&query->durings);
}
