// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/trust.h"
#include "analyze/render/device_table.h"
#include "analyze/render/table.h"
#include "analyze/reports/command.h"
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

static void captures_print(const struct analysis *analysis, struct output *out)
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
	vec_each(&analysis->captures, capture)
		capture_add_row(*capture, &table);
	table_print(&table, "captures", out);
}

static void sources_print(const struct analysis *analysis, struct output *out)
{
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
	for (enum source_id source = 0; source < SOURCE_COUNT; source++) {
		struct coverage coverage = coverage_summarize(analysis, source);
		u64 lost = 0;

		if (!coverage.mentioned)
			continue;
		vec_each(&analysis->captures, capture)
			lost += capture_lost_by(*capture, source);
		table_add(&table, value_string(source_name(source)));
		table_add(&table, table_printf(&table, "%s",
					       kinds_format(sources_kinds(1U << source)).text));
		table_add(&table, coverage.ever_live ? value_share(coverage.live_ns,
								   analysis_duration_ns(analysis))
						     : value_string("never"));
		table_add(&table, value_of(FORM_COUNT, lost));
		table_add(&table,
			  value_if(coverage.threshold_ns, FORM_TIME, coverage.threshold_ns));
		table_add(&table, value_if(coverage.one_in > 1, FORM_COUNT, coverage.one_in));
		table_add(&table, value_text(coverage.note));
	}
	table_print(&table, NULL, out);
}

static void fact_print(const char *label, const struct text *value, struct output *out)
{
	if (value)
		output_prose(out, STYLE_PLAIN, LABEL "%s", label, value->bytes);
}

static void capture_print(const struct capture *capture, bool verbose, struct output *out)
{
	const struct reader_status *status = &capture->status;
	u64 wall_clock_ns;

	output_prose(out, STYLE_HEADING, LABEL "%s (%s)", "Capture", capture->name->bytes,
		     condition_of(capture));
	fact_print("Host", capture->host, out);
	fact_print("Kernel", capture_fact(capture, "kernel"), out);
	fact_print("Arch", capture_fact(capture, "arch"), out);
	fact_print("CPUs", capture_fact(capture, "cpus"), out);
	fact_print("Command", capture_fact(capture, "command_line"), out);
	fact_print("Scope", capture_fact(capture, "scope"), out);
	if (capture_fact_number(capture, "wall_clock_ns", &wall_clock_ns))
		output_line(out, STYLE_PLAIN, LABEL "%s", "Started",
			    date_format(wall_clock_ns).text);
	vec_each(&capture->clock_steps, step)
		output_line(out, STYLE_PLAIN, LABEL "to %s, after %s", "Clock set",
			    date_format(step->unix_ns).text, duration_format(step->offset_ns).text);
	output_line(out, STYLE_PLAIN, LABEL "%s", "Duration",
		    duration_format(capture_duration_ns(capture)).text);
	output_line(out, STYLE_PLAIN, LABEL "%s in %s", "Events", count_format(status->events).text,
		    size_format(status->bytes).text);
	output_line(out, STYLE_PLAIN, LABEL "%s", "Lost", count_format(capture_lost(capture)).text);
	if (capture->bursts)
		output_line(out, STYLE_PLAIN, LABEL "%s, lasting %s in all", "Bursts",
			    count_format(capture->bursts).text,
			    duration_format(capture->burst_ns).text);
	if (!verbose)
		return;
	fputc('\n', out->file);
	vec_each(&capture->facts, fact)
		output_prose(out, STYLE_PLAIN, "%s = %s", fact->key->bytes,
			     fact->value ? fact->value->bytes : "");
}

/* NULL where the captures differ. */
static struct text *common_fact(const struct analysis *analysis, const char *key)
{
	struct text *first = capture_fact(analysis->captures.items[0], key);

	vec_each(&analysis->captures, capture)
		if (capture_fact(*capture, key) != first)
			return NULL;
	return first;
}

static void info_write(const struct analysis *analysis, struct output *out)
{
	struct json *json = &out->json;
	u64 events = 0;

	vec_each(&analysis->captures, capture)
		events += (*capture)->status.events;
	json_text(json, "kernel", common_fact(analysis, "kernel"));
	json_text(json, "arch", common_fact(analysis, "arch"));
	json_text(json, "host", common_fact(analysis, "host"));
	json_number(json, "duration_ns", analysis_duration_ns(analysis));
	json_number(json, "events", events);
	json_open_array(json, "kinds");
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		if (analysis_recorded_kinds(analysis) >> kind & 1)
			json_string(json, NULL, kind_info(kind)->name);
	json_close_array(json);
	json_open_object(json, "facts");
	vec_each(&analysis->captures.items[0]->facts, fact)
		json_text(json, fact->key->bytes, common_fact(analysis, fact->key->bytes));
	json_close_object(json);
	captures_print(analysis, out);
}

static void devices_print(const struct capture *capture, struct output *out)
{
	AUTO_TABLE struct table table = { 0 };

	device_table_fill(&table, capture);
	if (out->format == FORMAT_TEXT && table_rows(&table))
		fputc('\n', out->file);
	if (out->format == FORMAT_JSON || table_rows(&table))
		table_print(&table, "devices", out);
}

struct info_args {
	bool facts;
};

static bool info_run(struct analysis *analysis, void *args, struct output *out, struct error *err)
{
	AUTO(unnamed_release) struct unnamed_frames unnamed = { 0 };
	const struct pass pass = unnamed_pass(&unnamed, analysis);

	if (!analysis_run(analysis, &pass, err))
		return false;
	report_begin(out);
	if (out->format == FORMAT_JSON)
		info_write(analysis, out);
	else if (out->format == FORMAT_CSV || analysis->captures.count > 1)
		captures_print(analysis, out);
	else
		capture_print(analysis->captures.items[0], ((const struct info_args *)args)->facts,
			      out);
	if (out->format == FORMAT_TEXT) {
		fputc('\n', out->file);
		sources_print(analysis, out);
	}
	unnamed_print(&unnamed, out);
	if (out->format != FORMAT_CSV && analysis->captures.count == 1)
		devices_print(analysis->captures.items[0], out);
	report_end(analysis, out);
	return true;
}

static const struct option_spec options[] = {
	{ "facts", 0, NULL, "also list every fact that the recorder stored",
	  INTO(struct info_args, facts) },
	{ 0 },
};

static const struct command info_command = {
	.name = "info",
	.summary = "what a capture holds, where it came from, and what was lost",
	.examples = EXAMPLES("kanalyze info boot.krec", "kanalyze info captures/ --csv"),
	.shared = TAKES_SYMBOLS | TAKES_JSON | TAKES_CSV,
	.options = options,
	.args_bytes = sizeof(struct info_args),
	.run = info_run,
};
COMMAND(info_command);
