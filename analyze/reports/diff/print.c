// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/print.h"

#include <math.h>

#include "analyze/query/trust.h"
#include "analyze/render/values.h"
#include "base/units.h"

/* Text shows only so many of the rows that are not clear. */
#define UNCLEAR_ROWS 5
#define INCLUSIVE_MARK ";*"

/* What is printed, and for each of what. */
struct printing {
	const struct comparison *comparison;
	const struct changes *changes;
	const struct requests *requests;
	bool for_people;
};

static const char *measure_key(const struct printing *printing, enum measure measure)
{
	static const char *const keys[] = {
		[PER_SPAN] = "span", [PER_CALL] = "call", [PER_SECOND] = "second", [AT_TAIL] = "p99"
	};

	return measure == PER_REQUEST ? printing->requests->kind->name : keys[measure];
}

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

static struct value key_value(const struct printing *printing, const struct subject *subject,
			      unsigned index, struct table *table)
{
	const struct field_info *field = printing->comparison->groups.by.items[index];
	AUTO_BUFFER struct buffer path = { 0 };

	if (field == FIELD_OF(kind))
		return value_string(subject->kind->name);
	if (subject->call_path)
		return table_printf(table, "%s%s", subject->call_path,
				    printing->for_people ? INCLUSIVE_MARK : "");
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

/* They follow the corrected columns, since a script may count the columns of a CSV file. */
static const struct table_column last_columns[] = {
	{ "before_p99_ns", SHOW_IF_ROOM | SHOW_IF_ANY, "P99 BEFORE" },
	{ "after_p99_ns", SHOW_IF_ROOM | SHOW_IF_ANY, "P99 AFTER" },
	{ "tail_verdict", SHOW_DATA_ONLY },
	{ "inclusive", SHOW_DATA_ONLY },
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

static void row_add(const struct printing *printing, const struct change *change,
		    struct table *table)
{
	static const char *const tail_verdicts[] = {
		[WORSE] = "slower", [BETTER] = "faster", [UNCLEAR] = "unclear"
	};
	const struct comparison *comparison = printing->comparison;
	const struct subject *subject = change->subject;
	const struct interval *interval = &change->judged.interval;

	for (unsigned i = 0; i < comparison->groups.by.count; i++)
		table_add(table, key_value(printing, subject, i, table));
	table_add(table, value_string(change_verdict(change)));
	table_add(table, value_string(measure_key(printing, change->measure)));
	for (enum side side = 0; side < SIDE_COUNT; side++)
		table_add(table, time_value(change->judged.values_ns[side], FORM_TIME));
	table_add(table,
		  table_printf(
			  table, "%s",
			  difference_format(change, figures_difference_ns(&change->judged)).text));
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
	for (enum side side = 0; side < SIDE_COUNT; side++)
		table_add(table, subject->sides[side].durations.count
					 ? time_value(change->tail.values_ns[side], FORM_TIME)
					 : NO_VALUE);
	table_add(table, value_string(tail_verdicts[change->tail_direction]));
	table_add(table, value_of(FORM_BOOL, subject->call_path != NULL));
}

static size_t clear_rows_count(const struct changes *changes)
{
	size_t clear = 0;

	vec_each(changes, change)
		clear += !change->subject->whole && change->direction != UNCLEAR;
	return clear;
}

static void table_fill(const struct printing *printing, bool wholes, size_t limit,
		       struct table *table)
{
	const struct comparison *comparison = printing->comparison;

	groups_add_columns(&comparison->groups, table);
	vec_each(&table->columns, column)
		column->show |= wholes ? SHOW_IF_ANY : 0;
	table_add_columns(table, change_columns);
	if (comparison->probes.count)
		table_add_columns(table, corrected_columns);
	table_add_columns(table, last_columns);
	vec_each(printing->changes, change) {
		if (change->subject->whole != wholes)
			continue;
		if (table_rows(table) < limit)
			row_add(printing, change, table);
		else
			table->omitted++;
	}
}

static void subject_describe(const struct comparison *comparison, const struct subject *subject,
			     struct buffer *text)
{
	if (subject->root)
		return subject_add_path(subject, text);
	buffer_printf(text, "%s%s", subject->whole ? "all of " : "", subject->kind->name);
	if (subject->call_path)
		buffer_printf(text, " %s with its callees", subject->call_path);
	for (unsigned i = 0; subject->group && i < comparison->groups.by.count; i++) {
		if (comparison->groups.by.items[i] == FIELD_OF(kind) ||
		    subject->group->keys[i].form == FORM_STACK)
			continue;
		buffer_add_byte(text, ' ');
		value_add_text(text, subject->group->keys[i]);
	}
}

static void range_describe(const struct figures *figures, struct buffer *text)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		buffer_printf(
			text, " %s %s", side == BEFORE ? "from" : "to",
			duration_format(time_value(figures->values_ns[side], FORM_TIME).bits).text);
}

/* The first clear change in @direction; a whole counts only where none of its parts is clear. */
static const struct change *leader_find(const struct changes *changes, enum direction direction,
					bool of_tails)
{
	const struct change *leader = NULL;

	vec_each(changes, change)
		if ((of_tails
			     ? change->tail_direction == direction && change->direction != direction
			     : change->direction == direction) &&
		    (!leader || (leader->subject->whole && !change->subject->whole)))
			leader = change;
	return leader;
}

static void change_describe(const struct printing *printing, const struct change *leader,
			    const char *among, struct strings *sentences)
{
	static const char *const phrases[] = { [PER_SPAN] = "each",
					       [PER_CALL] = "for each call",
					       [PER_SECOND] = "in each second",
					       [PER_REQUEST] = "for each ",
					       [AT_TAIL] = "at the 99th percentile" };
	struct buffer text = { 0 };

	buffer_printf(&text,
		      "The largest %s%s: ", leader->direction == WORSE ? "increase" : "decrease",
		      among);
	subject_describe(printing->comparison, leader->subject, &text);
	buffer_add_byte(&text, ',');
	range_describe(&leader->judged, &text);
	buffer_printf(&text, " %s%s (%s)", phrases[leader->measure],
		      leader->measure == PER_REQUEST ? printing->requests->kind->name : "",
		      difference_format(leader, figures_difference_ns(&leader->judged)).text);
	if (leader->is_offset)
		buffer_add_string(&text, ", though the total stayed about the same");
	if (leader->tail_direction != UNCLEAR && leader->measure != AT_TAIL) {
		buffer_add_string(&text, "; its 99th percentile went");
		range_describe(&leader->tail, &text);
	}
	buffer_add_byte(&text, '.');
	vec_push(sentences, buffer_string(&text));
}

/* An effect is ranked after the causes, and gets a sentence too if it is the larger. */
static void leader_describe(const struct printing *printing, enum direction direction,
			    struct strings *sentences)
{
	const struct change *leader = leader_find(printing->changes, direction, false),
			    *largest = leader;

	if (!leader)
		return;
	vec_each(printing->changes, change)
		if (change->direction == direction && subject_is_effect(change->subject) &&
		    !subject_is_effect(leader->subject) && !change->subject->whole &&
		    change->weight > largest->weight)
			largest = change;
	change_describe(printing, leader, largest == leader ? "" : " in work", sentences);
	if (largest != leader)
		change_describe(printing, largest, " in waiting", sentences);
}

/* A tail that grew where the row's own figure did not. */
static void tail_describe(const struct printing *printing, struct strings *sentences)
{
	const struct change *leader = leader_find(printing->changes, WORSE, true);
	struct buffer text = { 0 };

	if (!leader || leader == leader_find(printing->changes, BETTER, false))
		return;
	buffer_add_string(&text, "The 99th percentile of ");
	subject_describe(printing->comparison, leader->subject, &text);
	buffer_add_string(&text, " rose");
	range_describe(&leader->tail, &text);
	buffer_add_byte(&text, '.');
	vec_push(sentences, buffer_string(&text));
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
		   const struct requests *requests, double threshold, struct document *doc)
{
	const struct printing printing = { comparison, changes, requests,
					   document_is_for(doc, FOR_PEOPLE) };
	struct analysis *analysis = comparison->sides->analysis;
	AUTO(outcome_release) struct outcome outcome = { 0 };
	const size_t usual_rows =
		MIN(clear_rows_count(changes) + UNCLEAR_ROWS, CHANGES_DEFAULT_ROWS);

	table_fill(&printing, false, query_row_limit(analysis->query, usual_rows), &outcome.rows);
	outcome.rows.omitted += changes->omitted;
	table_fill(&printing, true, SIZE_MAX, &outcome.totals);
	sides_differences(comparison->sides, &outcome.differences);
	leader_describe(&printing, changes->lead, &outcome.verdict);
	leader_describe(&printing, changes->lead == WORSE ? BETTER : WORSE, &outcome.verdict);
	tail_describe(&printing, &outcome.verdict);
	outcome.changed = outcome.verdict.count;
	if (!outcome.changed)
		vec_push(&outcome.verdict,
			 xstrdup(changes->count ? "No clear change."
						: "There are no spans to compare."));
	if (changes->functions.count && printing.for_people)
		analysis_note(
			analysis,
			"A name that ends in %s has a function's time with that of its callees, so it overlaps others.",
			INCLUSIVE_MARK);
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
