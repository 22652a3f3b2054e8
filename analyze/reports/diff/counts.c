// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/counts.h"

#include <math.h>

#include "analyze/aggregate/groups.h"
#include "analyze/query/trust.h"
#include "base/units.h"

#define DEFAULT_ROWS 20
/* A difference counts if it is this many standard deviations of independent events. */
#define DEVIATIONS 3

struct counted {
	u64 events[SIDE_COUNT];
	double variance;
};

struct counting {
	struct sides *sides;
	struct groups groups;
};

static void on_span(void *context, const struct span *span)
{
	struct counting *counting = context;
	const struct kind_info *kind = span->class->kind;
	const struct field_info *field =
		kind->weight ? kind_find_field(NULL, kind, kind->weight) : NULL;
	const struct value stated = field ? span_field(span, field->id) : NO_VALUE;
	const u64 weight = value_is_amount(stated) ? stated.bits : 1;
	struct counted *counted = groups_find(&counting->groups, span)->state;
	u64 *events = &counted->events[side_being_read(counting->sides)];

	*events = MIN(add_saturating(*events, weight), INT64_MAX);
	counted->variance += (double)weight * (double)weight;
}

static const char *verdict_of(const struct counted *counted, double threshold)
{
	const double before = (double)counted->events[BEFORE],
		     after = (double)counted->events[AFTER];

	if (fabs(after - before) <=
	    threshold * fmin(before, after) + DEVIATIONS * sqrt(counted->variance))
		return "unclear";
	return after > before ? "more" : "fewer";
}

static void rows_add(const struct counting *counting, double threshold, struct table *table)
{
	static const struct table_column columns[] = { { "before" },
						       { "after" },
						       { "change" },
						       { "magnitude", SHOW_DATA_ONLY },
						       { "verdict", SHOW_LEFT },
						       { 0 } };

	groups_add_columns(&counting->groups, table);
	table_add_columns(table, columns);
	vec_each(&counting->groups.all, group) {
		const struct counted *counted = (*group)->state;
		const s64 change = (s64)counted->events[AFTER] - (s64)counted->events[BEFORE];

		group_add_cells(&counting->groups, *group, table);
		table_add(table, value_of(FORM_COUNT, counted->events[BEFORE]));
		table_add(table, value_of(FORM_COUNT, counted->events[AFTER]));
		table_add(table, value_of(FORM_INT, (u64)change));
		table_add(table, value_of(FORM_COUNT, (u64)llabs(change)));
		table_add(table, value_string(verdict_of(counted, threshold)));
	}
	table_sort(table, 0, (struct sort_key){ table->columns.count - 2, true });
	table_limit(table, 0, query_row_limit(counting->sides->analysis->query, DEFAULT_ROWS));
}

bool counts_compare(struct sides *sides, double threshold, struct document *doc, struct error *err)
{
	struct analysis *analysis = sides->analysis;
	struct kinds kinds = analysis->query->kinds;
	struct counting counting = {
		sides, { analysis->query->by, .state_bytes = sizeof(struct counted) }
	};
	AUTO_TABLE struct table table = { 0 };

	if (!counting.groups.by.count)
		counting.groups.by = kinds_several(kinds) ? FIELD_LIST(FIELD_OF(kind))
							  : FIELD_LIST(FIELD_OF(name));
	const struct pass pass = { kinds,
				   field_list_set(&counting.groups.by),
				   &counting,
				   on_span,
				   .optional = true,
				   .operands_apart = true };
	const bool ok =
		analysis_run(analysis, &pass, err) && sides_share_kinds(sides, &kinds, true, err);

	if (ok) {
		rows_add(&counting, threshold, &table);
		analysis_note(
			analysis,
			"These are counts of events, not rates: in %s before, and in %s after.",
			duration_format(side_duration_ns(sides, BEFORE)).text,
			duration_format(side_duration_ns(sides, AFTER)).text);
		document_begin(doc);
		document_table(doc, &table, "rows", FOR_ALL);
		report_end(analysis, doc);
	}
	groups_release(&counting.groups, NULL);
	return ok;
}
