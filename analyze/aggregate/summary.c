// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/summary.h"

#include "analyze/aggregate/correction.h"
#include "base/units.h"

/* Where spreading spans over intervals gives up, well before memory does. */
#define MAX_SPREAD_GROUPS 400000
/* With more, merging a part takes as long as filling it did, and only doubles the memory. */
#define PART_MAX_GROUPS 65536

bool summary_value_parse(const char *name, struct kinds kinds, const struct field_info **value,
			 struct error *err)
{
	const struct kind_info *only = kinds_only(kinds);

	if (!name && only)
		name = only->weight;
	if (!field_parse(kinds, name ?: "duration", value, err)) {
		error_prepend(err, "--value: ");
		return false;
	}
	return (*value)->type == VALUE_TIME || (*value)->type == VALUE_SIZE ||
	       ((*value)->type == VALUE_INT && (*value)->id >= FIELD_COUNT) ||
	       fail(err, ERR_USAGE,
		    "--value takes a time or a size, such as duration, delay or bytes; to count "
		    "spans by %s, use --by",
		    name);
}

void summary_init(struct summary *summary, const struct query *query, struct kinds kinds,
		  const struct field_list *by, const struct field_info *value)
{
	*summary = (struct summary){ kinds,
				     value,
				     { *by, query->interval_ns, sizeof(struct stats) },
				     .keeps_bursts = query->bursts };
}

void summary_extend_by(struct summary *summary, const struct top_extension *one)
{
	if (!one->applies(summary->kinds) ||
	    (one->of_duration && summary->value != FIELD_OF(duration)) ||
	    (field_is_corrected(summary->value) ? one->of_measured : one->of_corrected))
		return;
	vec_push(&summary->extras, (struct summary_extra){ one, summary->groups.state_bytes });
	summary->groups.state_bytes += (one->state_bytes + 7) & ~(size_t)7;
}

void summary_extend(struct summary *summary)
{
#define EXTENSION_ADD(name) summary_extend_by(summary, &name##_extension);
	TOP_EXTENSIONS(EXTENSION_ADD)
}

void summary_release(struct summary *summary)
{
	vec_each(&summary->groups.all, group) {
		struct stats *stats = (*group)->state;

		histogram_release(&stats->histogram);
		vec_each(&summary->extras, extra)
			if (extra->extension->release)
				extra->extension->release((char *)stats + extra->offset);
	}
	groups_release(&summary->groups, NULL);
	vec_release(&summary->extras);
}

struct field_set summary_fields(const struct summary *summary)
{
	struct field_set fields =
		field_set_with(field_list_set(&summary->groups.by), summary->value);

	vec_each(&summary->extras, extra)
		fields = field_set_union(fields, extra->extension->fields);
	return fields;
}

static bool has_room(void *context)
{
	const struct summary *summary = context;

	if (summary->is_part)
		return summary->groups.all.count <= PART_MAX_GROUPS;
	return !summary->is_spread || summary->groups.all.count <= MAX_SPREAD_GROUPS;
}

/* Gives each interval the part of @span that lies in it. */
static void time_spread(struct summary *summary, struct group *group, const struct span *span)
{
	struct groups *groups = &summary->groups;
	u64 left_ns = span_counted_ns(span);
	u64 offset_ns = span->start_ns - span->capture->status.start_ns - group->interval_start_ns;

	for (u64 room_ns = groups->interval_ns - offset_ns; left_ns > room_ns;
	     room_ns = groups->interval_ns) {
		((struct stats *)group->state)->all.amount += room_ns;
		left_ns -= room_ns;
		summary->is_spread = true;
		if (!has_room(summary))
			return;
		group = groups_next_interval(groups, group);
	}
	((struct stats *)group->state)->all.amount += left_ns;
}

void summary_add(struct summary *summary, const struct span *span)
{
	struct group *group = groups_find(&summary->groups, span);
	struct stats *stats = group->state;
	bool of_duration = summary->value == FIELD_OF(duration);
	struct value value = of_duration ? value_of(FORM_TIME, span->duration_ns)
					 : span_field(span, summary->value->id);
	if (UNLIKELY(value.form && !value_is_amount(value))) {
		summary->without_amount++;
		value = NO_VALUE;
	}
	u64 counted = of_duration ? span_counted_ns(span) : value.bits;

	if (!of_duration && field_is_corrected(summary->value)) {
		stats->uncorrectable += !span_corrected(span).form;
		if (summary->value == FIELD_OF(corrected))
			counted = span_corrected_counted_ns(span, value);
	}
	summary->all.count++;
	summary->all.amount += counted;
	if (summary->groups.interval_ns && of_duration && !(span_is(span, PROPERTY_INSTANT)))
		time_spread(summary, group, span);
	else
		stats->all.amount += counted;
	stats_count(stats, span, value, summary->keeps_bursts);
	vec_each(&summary->extras, extra)
		extra->extension->add((char *)stats + extra->offset, span);
}

void sum_merge(void *into, const void *from)
{
	*(u64 *)into += *(const u64 *)from;
}

static void state_merge(void *context, void *into, const void *from)
{
	stats_merge(into, from);
	vec_each(&((const struct summary *)context)->extras, extra)
		if (extra->extension->state_bytes)
			extra->extension->merge((char *)into + extra->offset,
						(const char *)from + extra->offset);
}

void summary_merge(struct summary *into, const struct summary *from)
{
	groups_merge(&into->groups, &from->groups, state_merge, into);
	total_merge(&into->all, &from->all);
	into->is_spread |= from->is_spread;
	into->without_amount += from->without_amount;
}

static void on_span(void *context, const struct span *span)
{
	summary_add(context, span);
}

static void *part_make(const void *context)
{
	const struct summary *whole = context;
	struct summary part = { whole->kinds, whole->value, groups_like(&whole->groups),
				.keeps_bursts = whole->keeps_bursts, .is_part = true };

	vec_each(&whole->extras, extra)
		vec_push(&part.extras, *extra);
	return xmemdup(&part, sizeof(part));
}

static void part_merge(void *whole, void *context, struct adoption *adoption)
{
	struct summary *part = context;

	groups_move(&part->groups, adoption);
	vec_each(&part->extras, extra)
		for (size_t i = 0; extra->extension->move && i < part->groups.all.count; i++)
			extra->extension->move(
				(char *)part->groups.all.items[i]->state + extra->offset, adoption);
	summary_merge(whole, part);
}

static void part_free(void *part)
{
	summary_release(part);
	free(part);
}

bool summary_collect(struct summary *summary, struct analysis *analysis, struct error *err)
{
	static const struct parts parts = { part_make, part_merge, part_free };
	struct pass pass = { summary->kinds, summary_fields(summary), summary, on_span,
			     has_room,	     .parts = &parts };

	if (!analysis_run(analysis, &pass, err))
		return false;
	if (!has_room(summary))
		return fail(err, ERR_FAILED,
			    "--interval %s makes more than %s rows; lengthen it, narrow --time, or "
			    "group by less",
			    duration_format(summary->groups.interval_ns).text,
			    count_format(MAX_SPREAD_GROUPS).text);
	tallies_add(&analysis->result.tallies, WITHOUT_AMOUNT, summary->without_amount);
	vec_each(&summary->groups.all, group) {
		struct stats *stats = (*group)->state;

		if (stats->uncorrectable) {
			summary->all.amount -= stats->all.amount;
			stats->all.amount = corrected_total_ns(stats, stats->all.amount);
			summary->all.amount += stats->all.amount;
		}
		tallies_add(
			&analysis->result.tallies,
			"Calls while krec changed its probes, not in percentiles, and in totals as the mean of the others",
			stats->uncorrectable);
		tallies_add(&analysis->result.tallies,
			    "Partial spans (cut by an edge or by loss), not in percentiles",
			    stats->partial);
		tallies_add(&analysis->result.tallies,
			    "Spans slowed by krec's bursts of probes, not in percentiles (--bursts "
			    "keeps them)",
			    stats->in_bursts);
	}
	return true;
}

struct value summary_value(const struct summary *summary, bool present, u64 amount)
{
	return value_if(present,
			summary->value->type == VALUE_TIME   ? FORM_TIME
			: summary->value->type == VALUE_SIZE ? FORM_SIZE
							     : FORM_COUNT,
			amount);
}

void marks_note(struct analysis *analysis)
{
	if (kinds_are_marks(analysis->query->kinds))
		analysis_note(
			analysis,
			"Spans of %s are instants, and have no duration. `kanalyze top` counts them, and krec --span times from one event to another.",
			kinds_format(analysis->query->kinds).text);
}

bool summary_is_count(const struct summary *summary)
{
	return summary->value == FIELD_OF(duration) && kinds_are_marks(summary->kinds);
}

static bool summary_is_weight(const struct summary *summary)
{
	const struct kind_info *only = kinds_only(summary->kinds);

	return only && only->weight && !strcmp(only->weight, summary->value->name);
}

void summary_add_columns(const struct summary *summary, struct table *table)
{
	/* Every sample lasts one period, so their distribution says nothing. */
	const bool samples = kinds_are(summary->kinds, PROPERTY_SAMPLE);
	u32 spread = samples || summary_is_count(summary) || summary_is_weight(summary)
			     ? SHOW_DATA_ONLY
			     : 0;
	u32 lasting = summary_is_count(summary) ? SHOW_DATA_ONLY : 0;
	u32 timed = kinds_are(summary->kinds, PROPERTY_KERNEL_WORK) ? SHOW_IF_ROOM : SHOW_DATA_ONLY;
	const struct table_column columns[] = {
		{ "count", 0, samples || summary_is_weight(summary) ? "SAMPLES" : NULL },
		{ "partial_count", SHOW_IF_ANY, "PARTIAL" },
		{ "burst_count", SHOW_DATA_ONLY },
		{ SUMMARY_KEY(summary, "total"), lasting, "TOTAL" },
		{ "share", spread ? 0 : SHOW_IF_ROOM, samples ? "SELF" : NULL },
		{ SUMMARY_KEY(summary, "min"), SHOW_DATA_ONLY, "MIN" },
		{ SUMMARY_KEY(summary, "mean"), spread | SHOW_IF_ROOM, "MEAN" },
		{ SUMMARY_KEY(summary, "p50"), spread, "P50" },
		{ SUMMARY_KEY(summary, "p90"), SHOW_DATA_ONLY, "P90" },
		{ SUMMARY_KEY(summary, "p99"), spread, "P99" },
		{ SUMMARY_KEY(summary, "max"), spread, "MAX" },
		{ "max_time_ns", timed | SHOW_ASCENDING, "MAX_AT" },
		{ 0 },
	};

	groups_add_columns(&summary->groups, table);
	table_add_columns(table, columns);
	vec_each(&summary->extras, extra)
		table_add_columns(table, extra->extension->columns);
}

static u64 elapsed_ns(const struct analysis *analysis, const struct groups *groups,
		      const struct group *group)
{
	u64 total_ns = 0;

	if (!groups->interval_ns)
		return result_duration_ns(&analysis->result);
	vec_each(&analysis->result.captures, slot) {
		const struct capture *capture = *slot;
		u64 start_ns = capture->status.start_ns + group->interval_start_ns;
		u64 end_ns = MIN(start_ns + groups->interval_ns, capture->to_ns);

		start_ns = MAX(start_ns, capture->from_ns);
		total_ns += end_ns - MIN(start_ns, end_ns);
	}
	return total_ns;
}

static void stats_add_cells(const struct summary *summary, const struct stats *stats,
			    struct table *table)
{
	const struct histogram *histogram = &stats->histogram;
	bool any = histogram->count;

	table_add(table, value_of(FORM_COUNT, stats->all.count));
	table_add(table, value_of(FORM_COUNT, stats->partial));
	table_add(table, value_of(FORM_COUNT, stats->in_bursts));
	table_add(table, summary_value(summary, true, stats->all.amount));
	table_add(table, summary_is_count(summary)
				 ? value_share(stats->all.count, summary->all.count)
				 : value_share(stats->all.amount, summary->all.amount));
	table_add(table, summary_value(summary, any, histogram->min));
	table_add(table, summary_value(summary, any, histogram_mean(histogram)));
	table_add(table, summary_value(summary, any, histogram_percentile(histogram, 500)));
	table_add(table, summary_value(summary, any, histogram_percentile(histogram, 900)));
	table_add(table, summary_value(summary, any, histogram_percentile(histogram, 990)));
	table_add(table, summary_value(summary, any, histogram->max));
	table_add(table, value_if(any, FORM_MOMENT, stats->max_time_ns));
}

void summary_add_extras(const struct summary *summary, const struct analysis *analysis,
			const struct group *group, struct table *table)
{
	vec_each(&summary->extras, extra)
		extra->extension->fill((char *)group->state + extra->offset, group->state,
				       elapsed_ns(analysis, &summary->groups, group), table);
}

void summary_add_row(const struct summary *summary, const struct analysis *analysis,
		     const struct group *group, struct table *table)
{
	group_add_cells(&summary->groups, group, table);
	stats_add_cells(summary, group->state, table);
	summary_add_extras(summary, analysis, group, table);
}

void summary_add_rows(const struct summary *summary, const struct analysis *analysis,
		      struct table *table)
{
	vec_each(&summary->groups.all, group)
		summary_add_row(summary, analysis, *group, table);
}
