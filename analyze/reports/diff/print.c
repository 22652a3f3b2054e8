// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/print.h"

#include <math.h>

#include "analyze/query/trust.h"
#include "analyze/render/values.h"
#include "base/units.h"

#define DEFAULT_ROWS 20
/* Text shows only so many of the rows that are not clear. */
#define UNCLEAR_ROWS 5

static const struct {
	const char *key, *phrase;
} measures[] = {
	[PER_SPAN] = { "span", "each" },
	[PER_CALL] = { "call", "for each call" },
	[PER_SECOND] = { "second", "in each second" },
};

static struct value time_value(double ns, enum form form)
{
	return value_of(form, (u64)llround(fmax(fmin(ns, 0x1p62), -0x1p62)));
}

static struct quantity signed_format(double ns)
{
	struct quantity text;

	snprintf(text.text, sizeof(text.text), "%c%.24s", ns < 0 ? '-' : '+',
		 duration_format(time_value(fabs(ns), FORM_TIME).bits).text);
	return text;
}

/* As a percentage of the value before, where there was one. */
static struct quantity difference_format(const struct change *change, double ns)
{
	struct quantity text = signed_format(ns);

	if (change->judged.values_ns[BEFORE] >= 1)
		snprintf(text.text, sizeof(text.text), "%+.*f%%",
			 fabs(ns) < change->judged.values_ns[BEFORE] / 10,
			 fmax(100 * ns / change->judged.values_ns[BEFORE], -100));
	return text;
}

static double difference_ns(const struct change *change)
{
	return change->judged.values_ns[AFTER] - change->judged.values_ns[BEFORE];
}

static struct value key_value(const struct comparison *comparison, const struct subject *subject,
			      unsigned index, struct table *table)
{
	const struct field_info *field = comparison->groups.by.items[index];
	AUTO_BUFFER struct buffer path = { 0 };

	if (field == FIELD_OF(kind))
		return value_string(subject->kind->name);
	if (field != FIELD_OF(name) || !subject->root)
		return subject->group ? subject->group->keys[index] : NO_VALUE;
	subject_add_path(subject, &path);
	return table_printf(table, "%s", buffer_string(&path));
}

static const struct table_column change_columns[] = {
	{ "verdict", SHOW_LEFT },
	{ "per", SHOW_LEFT },
	{ "before", SHOW_TEXT_ONLY },
	{ "after", SHOW_TEXT_ONLY },
	{ "change", SHOW_TEXT_ONLY },
	{ "interval", SHOW_TEXT_ONLY, "95% INTERVAL" },
	{ "impact", SHOW_TEXT_ONLY | SHOW_IF_ROOM, "ADDS/S" },
	{ "before_ns", SHOW_DATA_ONLY },
	{ "after_ns", SHOW_DATA_ONLY },
	{ "change_ns", SHOW_DATA_ONLY },
	{ "low_ns", SHOW_DATA_ONLY },
	{ "high_ns", SHOW_DATA_ONLY },
	{ "impact_ns", SHOW_DATA_ONLY },
	{ "before_count", SHOW_IF_ROOM, "N BEFORE" },
	{ "after_count", SHOW_IF_ROOM, "N AFTER" },
	{ "before_total_ns", SHOW_DATA_ONLY },
	{ "after_total_ns", SHOW_DATA_ONLY },
	{ 0 },
};

/* Where calls are compared. */
static const struct table_column corrected_columns[] = {
	{ "corrected_before_ns", SHOW_DATA_ONLY },
	{ "corrected_after_ns", SHOW_DATA_ONLY },
	{ "corrected_change_ns", SHOW_DATA_ONLY },
	{ "corrected_low_ns", SHOW_DATA_ONLY },
	{ "corrected_high_ns", SHOW_DATA_ONLY },
	{ "corrected_impact_ns", SHOW_DATA_ONLY },
	{ 0 },
};

static void figures_add(const struct figures *figures, struct table *table)
{
	const struct interval *interval = &figures->interval;

	for (enum side side = 0; side < SIDE_COUNT; side++)
		table_add(table, time_value(figures->values_ns[side], FORM_TIME));
	table_add(table,
		  time_value(figures->values_ns[AFTER] - figures->values_ns[BEFORE], FORM_INT));
	table_add(table, interval->known ? time_value(interval->low, FORM_INT) : NO_VALUE);
	table_add(table, interval->known ? time_value(interval->high, FORM_INT) : NO_VALUE);
	table_add(table, time_value(figures->impact_ns, FORM_INT));
}

static void row_add(const struct comparison *comparison, const struct change *change,
		    struct table *table)
{
	const struct subject *subject = change->subject;
	const struct interval *interval = &change->judged.interval;

	for (unsigned i = 0; i < comparison->groups.by.count; i++)
		table_add(table, key_value(comparison, subject, i, table));
	table_add(table, value_string(change_verdict(change)));
	table_add(table, value_string(measures[change->measure].key));
	for (enum side side = 0; side < SIDE_COUNT; side++)
		table_add(table, time_value(change->judged.values_ns[side], FORM_TIME));
	table_add(table,
		  table_printf(table, "%s", difference_format(change, difference_ns(change)).text));
	table_add(table, !interval->known
				 ? value_string("too few")
				 : table_printf(table, "%s to %s",
						difference_format(change, interval->low).text,
						difference_format(change, interval->high).text));
	table_add(table, table_printf(table, "%s", signed_format(change->judged.impact_ns).text));
	figures_add(&change->measured, table);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		table_add(table, value_of(FORM_COUNT, subject->sides[side].all.count));
	for (enum side side = 0; side < SIDE_COUNT; side++)
		table_add(table, value_of(FORM_TIME, subject->sides[side].all.amount));
	if (comparison->probes.count)
		figures_add(&change->judged, table);
}

/* Returns how many of them are clear. */
static size_t table_fill(const struct comparison *comparison, const struct changes *changes,
			 bool wholes, struct table *table)
{
	size_t clear = 0;

	groups_add_columns(&comparison->groups, table);
	vec_each(&table->columns, column)
		column->show |= wholes ? SHOW_IF_ANY : 0;
	table_add_columns(table, change_columns);
	if (comparison->probes.count)
		table_add_columns(table, corrected_columns);
	vec_each(changes, change) {
		if (change->subject->whole != wholes)
			continue;
		row_add(comparison, change, table);
		clear += change->direction != UNCLEAR;
	}
	return clear;
}

static void subject_describe(const struct comparison *comparison, const struct subject *subject,
			     struct buffer *text)
{
	if (subject->root)
		return subject_add_path(subject, text);
	buffer_printf(text, "%s%s", subject->whole ? "all of " : "", subject->kind->name);
	for (unsigned i = 0; subject->group && i < comparison->groups.by.count; i++) {
		if (comparison->groups.by.items[i] == FIELD_OF(kind) ||
		    subject->group->keys[i].form == FORM_STACK)
			continue;
		buffer_add_byte(text, ' ');
		value_add_text(text, subject->group->keys[i]);
	}
}

/* The first clear change in @direction; a whole counts only where none of its parts is clear. */
static void leader_describe(const struct comparison *comparison, const struct changes *changes,
			    enum direction direction, struct strings *sentences)
{
	const struct change *leader = NULL;
	AUTO_BUFFER struct buffer subject = { 0 };

	vec_each(changes, change)
		if (change->direction == direction &&
		    (!leader || (leader->subject->whole && !change->subject->whole)))
			leader = change;
	if (!leader)
		return;
	subject_describe(comparison, leader->subject, &subject);
	vec_push(sentences,
		 xasprintf("The largest %s: %s, from %s to %s %s (%s).",
			   direction == WORSE ? "increase" : "decrease", buffer_string(&subject),
			   duration_format(
				   time_value(leader->judged.values_ns[BEFORE], FORM_TIME).bits)
				   .text,
			   duration_format(
				   time_value(leader->judged.values_ns[AFTER], FORM_TIME).bits)
				   .text,
			   measures[leader->measure].phrase,
			   difference_format(leader, difference_ns(leader)).text));
}

struct outcome {
	struct strings verdict;
	bool changed;
	struct table rows, totals, differences;
};

static void outcome_release(struct outcome *outcome)
{
	list_release(&outcome->verdict);
	table_release(&outcome->rows);
	table_release(&outcome->totals);
	table_release(&outcome->differences);
}

static void outcome_print(const struct sides *sides, struct outcome *outcome, struct document *doc)
{
	document_bool(doc, "changed", outcome->changed);
	document_sentences(doc, "verdict", STYLE_HEADING,
			   TAKE_LEAVING(outcome->verdict, (struct strings){ 0 }));
	document_prose(
		doc, STYLE_FAINT, "Before: %s, %s. After: %s, %s.", side_label(sides, BEFORE),
		duration_format(side_duration_ns(sides, BEFORE)).text, side_label(sides, AFTER),
		duration_format(side_duration_ns(sides, AFTER)).text);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		document_open_object(doc, side == BEFORE ? "before" : "after");
		document_string(doc, "capture", side_label(sides, side));
		document_number(doc, "duration_ns", side_duration_ns(sides, side));
		document_close_object(doc);
	}
	document_section(doc, &outcome->rows, "rows", NULL, FOR_ALL);
	document_number(doc, "omitted_rows", outcome->rows.omitted);
	document_section(doc, &outcome->totals, "totals", "In all:", FOR_PEOPLE | FOR_JSON);
	document_section(doc, &outcome->differences, "differences",
			 "The recordings differ in:", FOR_PEOPLE | FOR_JSON);
}

void changes_print(const struct comparison *comparison, const struct changes *changes,
		   double threshold, struct document *doc)
{
	struct analysis *analysis = comparison->sides->analysis;
	AUTO(outcome_release) struct outcome outcome = { 0 };
	size_t clear = table_fill(comparison, changes, false, &outcome.rows);

	table_fill(comparison, changes, true, &outcome.totals);
	table_limit(&outcome.rows, 0,
		    query_row_limit(analysis->query, MIN(clear + UNCLEAR_ROWS, DEFAULT_ROWS)));
	sides_differences(comparison->sides, &outcome.differences);
	leader_describe(comparison, changes, WORSE, &outcome.verdict);
	leader_describe(comparison, changes, BETTER, &outcome.verdict);
	outcome.changed = outcome.verdict.count;
	if (!outcome.changed)
		vec_push(&outcome.verdict,
			 xstrdup(changes->count ? "No clear change."
						: "There are no spans to compare."));
	analysis_note(
		analysis,
		"A change is clear if all of its interval lies beyond %g%% (--threshold). The "
		"intervals allow for the number of rows, but not for what varies only from one "
		"run to the next.",
		100 * threshold);

	document_begin(doc);
	outcome_print(comparison->sides, &outcome, doc);
	report_end(analysis, doc);
}
