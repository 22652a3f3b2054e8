// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/command.h"
#include "analyze/query/trust.h"
#include "analyze/render/device_table.h"
#include "analyze/render/table.h"
#include "analyze/reports/info/unnamed.h"
#include "base/units.h"
#include "replay/replay.h"

#define LABEL "%-12s"

static struct value fact_value(const struct capture *capture, const char *key)
{
	return value_text(capture_fact(capture, key));
}

static const char *condition_of(const struct capture *capture)
{
	if (capture->status.damaged_chunks)
		return "damaged";
	return capture_is_cut(capture) ? "cut short" : "complete";
}

static void capture_add_row(const struct capture *capture, struct table *table)
{
	u64 wall_clock_ns;
	bool dated = capture_fact_number(capture, "wall_clock_ns", &wall_clock_ns);

	table_add(table, value_text(capture->name));
	table_add(table, value_text(capture->host));
	table_add(table, fact_value(capture, "kernel"));
	table_add(table, fact_value(capture, "arch"));
	table_add(table,
		  dated ? table_printf(table, "%s", date_format(wall_clock_ns).text) : NO_VALUE);
	table_add(table, value_of(FORM_TIME, capture_duration_ns(capture)));
	table_add(table, value_of(FORM_COUNT, capture->status.events));
	table_add(table, value_of(FORM_COUNT, capture_lost(capture)));
	table_add(table, value_of(FORM_SIZE, capture->status.bytes));
	table_add(table, value_of(FORM_COUNT, capture->status.chunks));
	table_add(table, value_of(FORM_COUNT, capture->status.segments));
	table_add(table, value_string(condition_of(capture)));
}

static void captures_print(const struct analysis *analysis, enum audience audience,
			   struct document *doc)
{
	static const struct table_column columns[] = {
		{ "capture", SHOW_LEFT },
		{ "host", SHOW_LEFT },
		{ "kernel", SHOW_LEFT },
		{ "arch", SHOW_DATA_ONLY },
		{ "started", SHOW_LEFT | SHOW_IF_ROOM },
		{ "duration_ns" },
		{ "events" },
		{ "lost_events", 0, "LOST" },
		{ "bytes", SHOW_IF_ROOM, "SIZE" },
		{ "chunks", SHOW_DATA_ONLY },
		{ "segments", SHOW_DATA_ONLY },
		{ "condition", SHOW_LEFT },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	vec_each(&analysis->result.captures, capture)
		capture_add_row(*capture, &table);
	document_table(doc, &table, "captures", audience);
}

static struct kinds kinds_of_source(const struct schema *schema, enum source_id source)
{
	struct kinds kinds = { 0 };

	for (size_t id = 0; id < schema_kind_count(schema); id++)
		if (schema_kind(schema, id)->source == source)
			kinds_add(&kinds, schema_kind(schema, id));
	return kinds;
}

static void sources_print(const struct analysis *analysis, struct document *doc)
{
	const struct schema *schema = &analysis->tables->vocabulary.schema;
	static const struct table_column columns[] = {
		{ "source", SHOW_LEFT },
		{ "kinds", SHOW_LEFT },
		{ "live" },
		{ "lost" },
		{ "threshold", SHOW_IF_ANY },
		{ "one_in", SHOW_IF_ANY },
		{ "note", SHOW_LEFT | SHOW_IF_ANY },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	for (enum source_id source = 0; source < schema_source_count(schema); source++) {
		struct coverage coverage = coverage_summarize(&analysis->result, source);
		u64 lost = 0;

		if (!coverage.mentioned)
			continue;
		vec_each(&analysis->result.captures, capture)
			lost += capture_lost_by(*capture, source);
		table_add(&table, value_string(schema_source_name(schema, source)));
		table_add(&table, table_printf(&table, "%s",
					       kinds_format(kinds_of_source(schema, source)).text));
		table_add(&table, coverage.ever_live
					  ? value_share(coverage.live_ns,
							result_duration_ns(&analysis->result))
					  : value_string("never"));
		table_add(&table, value_of(FORM_COUNT, lost));
		table_add(&table,
			  value_if(coverage.threshold_ns, FORM_TIME, coverage.threshold_ns));
		table_add(&table, value_if(coverage.one_in > 1, FORM_COUNT, coverage.one_in));
		table_add(&table, value_text(coverage.note));
	}
	document_section(doc, &table, NULL, NULL, FOR_PEOPLE);
}

static void fact_print(const char *label, const struct text *value, struct document *doc)
{
	if (value)
		document_prose(doc, STYLE_PLAIN, LABEL "%s", label, value->bytes);
}

static void capture_print(const struct capture *capture, bool verbose, struct document *doc)
{
	const struct reader_status *status = &capture->status;
	u64 wall_clock_ns;

	document_prose(doc, STYLE_HEADING, LABEL "%s (%s)", "Capture", capture->name->bytes,
		       condition_of(capture));
	fact_print("Host", capture->host, doc);
	fact_print("Kernel", capture_fact(capture, "kernel"), doc);
	fact_print("Arch", capture_fact(capture, "arch"), doc);
	fact_print("CPUs", capture_fact(capture, "cpus"), doc);
	fact_print("Command", capture_fact(capture, "command_line"), doc);
	fact_print("Scope", capture_fact(capture, "scope"), doc);
	fact_print("Trigger", capture_fact(capture, "trigger"), doc);
	if (capture_fact_number(capture, "wall_clock_ns", &wall_clock_ns))
		document_line(doc, STYLE_PLAIN, LABEL "%s", "Started",
			      date_format(wall_clock_ns).text);
	vec_each(&capture->clock_steps, step)
		document_line(doc, STYLE_PLAIN, LABEL "to %s, after %s", "Clock set",
			      date_format(step->unix_ns).text,
			      duration_format(step->offset_ns).text);
	document_line(doc, STYLE_PLAIN, LABEL "%s", "Duration",
		      duration_format(capture_duration_ns(capture)).text);
	document_line(doc, STYLE_PLAIN, LABEL "%s in %s", "Events",
		      count_format(status->events).text, size_format(status->bytes).text);
	document_line(doc, STYLE_PLAIN, LABEL "%s", "Lost",
		      count_format(capture_lost(capture)).text);
	if (capture->bursts)
		document_line(doc, STYLE_PLAIN, LABEL "%s, lasting %s in all", "Bursts",
			      count_format(capture->bursts).text,
			      duration_format(capture->burst_ns).text);
	if (!verbose)
		return;
	document_gap(doc);
	vec_each(&capture->facts, fact)
		document_prose(doc, STYLE_PLAIN, "%s = %s", fact->key->bytes,
			       fact->value ? fact->value->bytes : "");
}

/* NULL where the captures differ. */
static struct text *common_fact(const struct analysis *analysis, const char *key)
{
	struct text *first = capture_fact(analysis->result.captures.items[0], key);

	vec_each(&analysis->result.captures, capture)
		if (capture_fact(*capture, key) != first)
			return NULL;
	return first;
}

static void info_write(const struct analysis *analysis, struct document *doc)
{
	const struct kinds recorded = result_kinds(&analysis->result);
	u64 events = 0;

	vec_each(&analysis->result.captures, capture)
		events += (*capture)->status.events;
	document_text(doc, "kernel", common_fact(analysis, "kernel"));
	document_text(doc, "arch", common_fact(analysis, "arch"));
	document_text(doc, "host", common_fact(analysis, "host"));
	document_number(doc, "duration_ns", result_duration_ns(&analysis->result));
	document_number(doc, "events", events);
	document_open_array(doc, "kinds");
	kinds_each(&recorded, kind)
		document_string(doc, NULL, kind->name);
	document_close_array(doc);
	document_open_object(doc, "facts");
	vec_each(&analysis->result.captures.items[0]->facts, fact)
		document_text(doc, fact->key->bytes, common_fact(analysis, fact->key->bytes));
	document_close_object(doc);
}

static void devices_print(const struct capture *capture, struct document *doc)
{
	AUTO_TABLE struct table table = { 0 };

	device_table_fill(&table, capture);
	document_section(doc, &table, "devices", NULL, FOR_PEOPLE | FOR_JSON);
}

/* People are not shown the cgroups that have no limit and were never under pressure. */
static void cgroups_print(const struct capture *capture, struct document *doc)
{
	static const struct table_column columns[] = {
		{ "cgroup", SHOW_LEFT },
		{ "quota_ns", SHOW_IF_ANY, "CPU QUOTA" },
		{ "period_ns", SHOW_IF_ANY, "IN EVERY" },
		{ "memory_max_bytes", SHOW_IF_ANY, "MEMORY MAX" },
		{ "memory_high_bytes", SHOW_IF_ANY, "MEMORY HIGH" },
		{ "io_max", SHOW_LEFT | SHOW_IF_ANY },
		{ "watched_ns", SHOW_DATA_ONLY },
		{ "cpu_pressure", SHOW_IF_ANY },
		{ "memory_pressure", SHOW_IF_ANY },
		{ "io_pressure", SHOW_IF_ANY },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	vec_each(&capture->cgroups, cgroup) {
		const u64 pressures_ns[] = { cgroup->cpu_pressure_ns, cgroup->memory_pressure_ns,
					     cgroup->io_pressure_ns };

		if (document_is_for(doc, FOR_PEOPLE) && !cgroup->io_max &&
		    !(cgroup->quota_ns | cgroup->memory_max_bytes | cgroup->memory_high_bytes |
		      pressures_ns[0] | pressures_ns[1] | pressures_ns[2]))
			continue;
		table_add(&table, value_text(cgroup->cgroup));
		table_add(&table, value_if(cgroup->quota_ns, FORM_TIME, cgroup->quota_ns));
		table_add(&table, value_if(cgroup->quota_ns, FORM_TIME, cgroup->period_ns));
		table_add(&table,
			  value_if(cgroup->memory_max_bytes, FORM_SIZE, cgroup->memory_max_bytes));
		table_add(&table, value_if(cgroup->memory_high_bytes, FORM_SIZE,
					   cgroup->memory_high_bytes));
		table_add(&table, value_text(cgroup->io_max));
		table_add(&table, value_of(FORM_TIME, cgroup->watched_ns));
		for (size_t i = 0; i < ARRAY_SIZE(pressures_ns); i++)
			table_add(&table, value_share(MIN(pressures_ns[i], cgroup->watched_ns),
						      cgroup->watched_ns));
	}
	document_section(doc, &table, "cgroups", NULL, FOR_PEOPLE | FOR_JSON);
}

struct info_args {
	bool facts;
};

static bool info_run(struct analysis *analysis, void *args, struct document *doc, struct error *err)
{
	AUTO(unnamed_release) struct unnamed_frames unnamed = { 0 };
	const struct pass pass = unnamed_pass(&unnamed, analysis);

	if (!analysis_run(analysis, &pass, err))
		return false;
	document_begin(doc);
	const bool single = analysis->result.captures.count == 1;

	info_write(analysis, doc);
	captures_print(analysis, single ? FOR_PROGRAMS : FOR_ALL, doc);
	if (single)
		capture_print(analysis->result.captures.items[0],
			      ((const struct info_args *)args)->facts, doc);
	sources_print(analysis, doc);
	unnamed_print(&unnamed, doc);
	if (single) {
		devices_print(analysis->result.captures.items[0], doc);
		cgroups_print(analysis->result.captures.items[0], doc);
	}
	report_end(analysis, doc);
	return true;
}

static const struct option_spec options[] = {
	{ "facts", 0, NULL, "also list every fact that the recorder stored",
	  INTO(struct info_args, facts) },
	{ 0 },
};

const struct command info_command = {
	.name = "info",
	.summary = "what a capture holds, where it came from, and what was lost",
	.examples = EXAMPLES("kanalyze info boot.krec", "kanalyze info captures/ --csv"),
	.shared = TAKES_SYMBOLS | TAKES_JSON | TAKES_CSV,
	.options = options,
	.args_bytes = sizeof(struct info_args),
	.run = info_run,
};
