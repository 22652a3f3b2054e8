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

bool summary_has_room(const struct summary *summary)
{
	if (summary->is_part)
		return summary->groups.all.count <= PART_MAX_GROUPS;
	return !summary->is_spread || summary->groups.all.count <= MAX_SPREAD_GROUPS;
}

static struct total *total_of(const struct group *group)
{
	return &((struct stats *)group->state)->all;
}

/* Gives each interval, from that of @group on, its part of the time from @from_ns to @to_ns. */
static void time_spread(struct summary *summary, struct group *group, u64 from_ns, u64 to_ns)
{
	struct groups *groups = &summary->groups;

	while (to_ns - group->interval_start_ns > groups->interval_ns) {
		const u64 end_ns = group->interval_start_ns + groups->interval_ns;

		total_of(group)->amount += end_ns - from_ns;
		from_ns = end_ns;
		summary->is_spread = true;
		if (!summary_has_room(summary))
			return;
		group = groups_next_interval(groups, group);
	}
	total_of(group)->amount += to_ns - from_ns;
}

static bool is_spread(const struct summary *summary, const struct span *span)
{
	return summary->groups.interval_ns && summary->value == FIELD_OF(duration) &&
	       !span_is(span, PROPERTY_INSTANT);
}

static u64 offset_ns(const struct span *span)
{
	return span->start_ns - span->capture->status.start_ns;
}

void summary_add_open(struct summary *summary, const struct span *span, u64 end_ns)
{
	const u64 from_ns = MAX(offset_ns(span), summary->groups.first_interval_ns);

	end_ns = MIN(end_ns, offset_ns(span) + span_counted_ns(span));
	if (is_spread(summary, span) && from_ns < end_ns)
		time_spread(summary, groups_find(&summary->groups, span), from_ns, end_ns);
}

static struct group *group_at_end(struct groups *groups, const struct group *first,
				  const struct span *span)
{
	const u64 end_ns = MAX(offset_ns(span) + span->duration_ns - (span->duration_ns > 0),
			       first->interval_start_ns);

	return groups_with_keys(groups, end_ns - end_ns % groups->interval_ns, first->keys);
}

/* One that starts before the first interval counts where it ends; unless @is_rest, with its earlier
 * time. */
static inline struct group *span_add(struct summary *summary, const struct span *span, bool is_rest)
{
	struct group *first = groups_find(&summary->groups, span);
	struct group *group = UNLIKELY(offset_ns(span) < summary->groups.first_interval_ns)
				      ? group_at_end(&summary->groups, first, span)
				      : first;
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
	if (is_spread(summary, span)) {
		const u64 from_ns = MAX(offset_ns(span), first->interval_start_ns),
			  to_ns = MAX(offset_ns(span) + counted, from_ns);

		stats->all.amount += is_rest ? 0 : counted - (to_ns - from_ns);
		time_spread(summary, first, from_ns, to_ns);
	} else {
		stats->all.amount += counted;
	}
	stats_count(stats, span, value, summary->keeps_bursts);
	vec_each(&summary->extras, extra)
		extra->extension->add((char *)stats + extra->offset, span);
	return group;
}

const struct group *summary_add(struct summary *summary, const struct span *span)
{
	return span_add(summary, span, false);
}

void summary_add_rest(struct summary *summary, const struct span *span)
{
	span_add(summary, span, true);
}

void sum_merge(void *into, const void *from)
{
	*(u64 *)into += *(const u64 *)from;
}

static void state_merge(const struct summary *summary, void *into, const void *from)
{
	stats_merge(into, from);
	vec_each(&summary->extras, extra)
		if (extra->extension->state_bytes)
			extra->extension->merge((char *)into + extra->offset,
						(const char *)from + extra->offset);
}

struct summary summary_like(const struct summary *summary)
{
	struct summary like = { summary->kinds, summary->value, groups_like(&summary->groups),
				.keeps_bursts = summary->keeps_bursts };

	vec_each(&summary->extras, extra)
		vec_push(&like.extras, *extra);
	return like;
}

void summary_merge_group(struct summary *into, const struct group *group)
{
	state_merge(into,
		    groups_with_keys(&into->groups, group->interval_start_ns, group->keys)->state,
		    group->state);
	total_merge(&into->all, total_of(group));
}

void summary_merge(struct summary *into, const struct summary *from)
{
	vec_each(&from->groups.all, group)
		summary_merge_group(into, *group);
	into->is_spread |= from->is_spread;
	into->without_amount += from->without_amount;
}

static void on_span(void *context, const struct span *span)
{
	summary_add(context, span);
}

static bool on_pause(void *context)
{
	return summary_has_room(context);
}

static void *part_make(const void *whole)
{
	struct summary part = summary_like(whole);

	part.is_part = true;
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
			     on_pause,	     .parts = &parts };

	return analysis_run(analysis, &pass, err) && summary_settle(summary, analysis, err);
}

bool summary_settle(struct summary *summary, struct analysis *analysis, struct error *err)
{
	if (!summary_has_room(summary))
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
