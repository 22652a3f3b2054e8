// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/analysis.h"

#include <stdarg.h>

#include "analyze/query/pass.h"
#include "replay/kinds/arguments/trace_events.h"

bool tables_init(struct replay_tables *tables, const struct query *query, struct error *err)
{
	tables->print_server = trace_events_serve;
	if (!symbolizer_is_wanted(&query->symbols))
		return true;
	tables->enricher.symbolizer = symbolizer_new(&query->symbols, err);
	return tables->enricher.symbolizer;
}

/* Whether its meaning can depend on the kinds and fields that captures declare. */
static bool is_open_ended(const struct query *query)
{
	vec_each(&query->kind_lists, list)
		if (strpbrk(*list, "*?["))
			return true;
	return query->kinds.all || query->durings.count ||
	       kinds_any(query->kinds, PROPERTY_NESTS) || !kinds_count(query->kinds);
}

bool analysis_init(struct analysis *analysis, struct query *query, const char *default_kinds,
		   struct error *err)
{
	const struct schema *schema = &analysis->tables->vocabulary.schema;
	struct error absence;
	bool found = inputs_find(&analysis->inputs, &query->paths, &absence);
	bool resolved = query_resolve(query, schema, default_kinds, err);

	analysis->query = query;
	analysis->tables->functions.patterns = &query->functions;
	progress_init(&analysis->progress);
	if (found && (!resolved || is_open_ended(query))) {
		analysis_read_schema(analysis);
		resolved = query_resolve(query, schema, default_kinds, err);
	}
	if (resolved && !found)
		*err = absence;
	return resolved && found;
}

struct search {
	struct filter *filter;
	struct thread_ranges ranges;
};

static void search_consider(void *context, const struct span *span)
{
	struct search *search = context;

	if (!span_is(span, PROPERTY_INSTANT) && span_matches(search->filter, span))
		thread_ranges_add(&search->ranges, span);
}

static bool during_add(struct analysis *analysis, const char *const *argument, struct error *err)
{
	const struct kinds all = kinds_all(&analysis->tables->vocabulary.schema);
	AUTO_FILTER struct filter *filter = option_compile(
		"--during", &(struct strings){ (const char **)argument, 1 }, all, err);
	struct search search = { filter };

	if (!filter)
		return false;

	struct kinds searched = kinds_usual(all.schema);
	AUTO_FREE char *text = filter_print(filter);

	kinds_each(&all, kind)
		if (strstr(text, kind->name))
			kinds_add(&searched, kind);

	const struct pass pass = { .kinds = searched,
				   .fields = filter_fields(filter),
				   .context = &search,
				   .span = search_consider,
				   .unfiltered = true,
				   .optional = true,
				   .again = true };
	bool ok = analysis_run(analysis, &pass, err);

	thread_ranges_settle(&search.ranges);
	vec_push(&analysis->selector.durings, search.ranges);
	if (ok && !search.ranges.threads.count)
		analysis_note(analysis, "No span matches --during. The kinds in %s are %s.",
			      analysis_label(analysis),
			      kinds_format(result_kinds(&analysis->result)).text);
	return ok;
}

bool analysis_select(struct analysis *analysis, u32 habits, struct error *err)
{
	if (!selector_init(&analysis->selector, analysis->query, habits, err))
		return false;
	vec_each(&analysis->query->durings, argument)
		if (!during_add(analysis, argument, err))
			return false;
	return true;
}

/* Debug files come from one cache, and the lines of tracepoints from one child process. */
bool analysis_can_be_shared(const struct analysis *analysis, const struct field_set *fields)
{
	return !analysis->selector.durings.count && !analysis->tables->enricher.symbolizer &&
	       !fields->has[FIELD_args];
}

void analysis_release(struct analysis *analysis)
{
	result_release(&analysis->result);
	selector_release(&analysis->selector);
	inputs_release(&analysis->inputs);
	list_release(&analysis->notes);
}

void analysis_note(struct analysis *analysis, const char *format, ...)
{
	char note[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	vec_each(&analysis->notes, known)
		if (!strcmp(*known, note))
			return;
	vec_push(&analysis->notes, xstrdup(note));
}

const char *analysis_label(const struct analysis *analysis)
{
	return analysis->inputs.count == 1 ? input_label(analysis->inputs.items) : "these captures";
}
