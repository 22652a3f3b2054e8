// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/sides.h"

#include "analyze/render/table.h"
#include "base/units.h"
#include "replay/replay.h"

#define VALUES_MAX 4

bool sides_init(struct sides *sides, struct analysis *analysis, struct error *err)
{
	const struct strings *paths = &analysis->query->paths;

	if (paths->count != SIDE_COUNT)
		return fail(
			err, ERR_USAGE,
			"diff takes two captures, before and after; for several on a side, name "
			"a folder of them");
	*sides = (struct sides){ analysis };
	return true;
}

#define side_each(sides, side, capture) \
	vec_each(&(sides)->analysis->result.captures, capture) \
		if ((*(capture))->operand == (side))

u64 side_position_ns(struct sides *sides, const struct span *span)
{
	if (sides->current != span->capture) {
		sides->current = span->capture;
		sides->offset_ns = 0;
		side_each(sides, side_being_read(sides), capture) sides->offset_ns +=
			*capture == span->capture ? 0 : capture_duration_ns(*capture);
	}
	return sides->offset_ns + span->start_ns - MIN(span->capture->from_ns, span->start_ns);
}

const char *side_label(const struct sides *sides, enum side side)
{
	return path_label(sides->analysis->query->paths.items[side]);
}

u64 side_duration_ns(const struct sides *sides, enum side side)
{
	u64 total_ns = 0;

	side_each(sides, side, capture) total_ns += capture_duration_ns(*capture);
	return total_ns;
}

u64 side_exposure_ns(const struct sides *sides, enum side side, const struct kind_info *kind)
{
	const enum source_id source = kind->source;
	const bool skips_bursts =
		kind->properties & PROPERTY_SAMPLE && !sides->analysis->query->bursts;
	u64 total_ns = 0;

	side_each(sides, side, slot)
	{
		const struct capture *capture = *slot;
		const struct kinds recorded = capture_kinds(capture);
		const struct coverage *coverage = &capture->coverage[source];
		u64 live_ns =
			coverage->mentioned ? coverage->live_ns : capture_duration_ns(capture);
		u64 hidden_ns = capture->gap_ns + (skips_bursts ? capture->burst_ns : 0);

		if (kinds_have(&recorded, kind))
			total_ns += live_ns - MIN(hidden_ns, live_ns);
	}
	return total_ns;
}

bool sides_share_kinds(const struct sides *sides, struct kinds *kinds, bool named,
		       struct error *err)
{
	struct kinds has[SIDE_COUNT] = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		side_each(sides, side, capture) has[side] =
			kinds_union(has[side], kinds_intersection(*kinds, capture_kinds(*capture)));
		if (!side_duration_ns(sides, side))
			return fail(err, ERR_FAILED, "there is no recorded time to compare in %s%s",
				    side_label(sides, side),
				    window_is_set(&sides->analysis->query->window)
					    ? ": --time lies outside it"
					    : "");

		const struct kinds missing = kinds_difference(*kinds, has[side]);

		if (named && kinds_count(missing))
			return kind_absence_fail(kinds_next(&missing, 0), side_label(sides, side),
						 NULL, err);
	}
	*kinds = kinds_intersection(has[BEFORE], has[AFTER]);

	const struct kinds lone = kinds_difference(kinds_union(has[BEFORE], has[AFTER]), *kinds);

	if (!kinds_count(*kinds))
		return fail(err, ERR_FAILED,
			    "%s and %s have no source in common; record both with the same -e",
			    side_label(sides, BEFORE), side_label(sides, AFTER));
	if (kinds_count(lone))
		analysis_note(sides->analysis,
			      "Recorded on one side only, and so not compared: %s.",
			      kinds_format(lone).text);
	return true;
}

/* Says what @capture has for a setting, which is a fact or else a source. */
static char *setting_describe(const struct capture *capture, const char *fact,
			      enum source_id source)
{
	if (fact) {
		const struct text *value = capture_fact(capture, fact);

		return xstrdup(value ? value->bytes : "not stated");
	}

	const struct coverage *coverage = &capture->coverage[source];
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_string(&text, capture->sources >> source & 1 ? "on" : "off");
	if (coverage->threshold_ns)
		buffer_printf(&text, ", from %s", duration_format(coverage->threshold_ns).text);
	if (coverage->one_in > 1)
		buffer_printf(&text, ", one in %s", count_format(coverage->one_in).text);
	if (source == SOURCE_calls && capture->bursts)
		buffer_add_string(&text, ", in bursts");
	return xstrdup(buffer_string(&text));
}

static int string_order(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void setting_compare(const struct sides *sides, const char *fact, enum source_id source,
			    struct table *table)
{
	struct value cells[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		AUTO_LIST struct strings values = { 0 };
		AUTO_BUFFER struct buffer text = { 0 };
		unsigned shown = 0;

		side_each(sides, side, capture)
			vec_push(&values, setting_describe(*capture, fact, source));
		vec_sort(&values, string_order);
		vec_each(&values, value)
			if ((value == values.items || string_order(value - 1, value)) &&
			    shown++ <= VALUES_MAX)
				buffer_printf(&text, "%s%s", text.count ? "; " : "",
					      shown > VALUES_MAX ? "..." : *value);
		cells[side] = table_printf(table, "%s", buffer_string(&text));
	}
	if (!value_compare(cells[BEFORE], cells[AFTER]))
		return;
	table_add(table,
		  table_printf(
			  table, "%s%s", fact ? "" : "source ",
			  fact
				  ?: schema_source_name(&sides->analysis->tables->vocabulary.schema,
							source)));
	table_add(table, cells[BEFORE]);
	table_add(table, cells[AFTER]);
}

/* Facts that differ between any two recordings, or that the rows of sources repeat. */
static bool fact_is_incidental(const char *key)
{
	static const char *const keys[] = { "wall_clock_ns", "command_line",
					    "sources",	     "calls_nested_skips",
					    "calls_wide_ns", "long_waits_marked",
					    "missing_names" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(key, keys[i]))
			return true;
	return false;
}

void sides_differences(const struct sides *sides, struct table *table)
{
	static const struct table_column columns[] = {
		{ "setting", SHOW_LEFT }, { "before", SHOW_LEFT }, { "after", SHOW_LEFT }, { 0 }
	};
	AUTO_VEC struct strings keys = { 0 };

	table_add_columns(table, columns);
	vec_each(&sides->analysis->result.captures, capture)
		vec_each(&(*capture)->facts, fact)
			if (fact->key && !fact_is_incidental(fact->key->bytes))
				vec_push(&keys, fact->key->bytes);
	vec_sort(&keys, string_order);
	vec_each(&keys, key)
		if (key == keys.items || string_order(key - 1, key))
			setting_compare(sides, *key, 0, table);
	for (enum source_id source = 0;
	     source < schema_source_count(&sides->analysis->tables->vocabulary.schema); source++)
		setting_compare(sides, NULL, source, table);
}
