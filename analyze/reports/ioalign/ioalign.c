// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/trust.h"
#include "analyze/render/device_table.h"
#include "analyze/reports/command.h"
#include "analyze/reports/ioalign/sentences.h"
#include "analyze/reports/ioalign/tables.h"
#include "base/units.h"

#define DEFAULT_ROWS 20
#define BOUNDARIES_MAX 16
#define BOUNDARY_MAX_BYTES (1024 * GIB)

struct ioalign_args {
	struct numbers boundaries;
};

static bool boundary_add(struct numbers *boundaries, const char *text, struct error *err)
{
	u64 bytes;

	if (!size_parse(text, &bytes, err))
		return false;
	if (!bytes || bytes % SECTOR_BYTES || bytes > BOUNDARY_MAX_BYTES)
		return fail(err, ERR_USAGE,
			    "'%s' is no boundary; give a multiple of 512 bytes up to 1 TiB, such "
			    "as 4k or 192k",
			    text);
	vec_each(boundaries, known)
		if (*known == bytes)
			return true;
	if (boundaries->count == BOUNDARIES_MAX)
		return fail(err, ERR_USAGE, "give at most %d boundaries at a time", BOUNDARIES_MAX);
	vec_push(boundaries, bytes);
	return true;
}

static bool option_boundaries(const char *value, void *into, struct error *err)
{
	AUTO_LIST struct strings sizes = list_split(value);

	if (!sizes.count)
		return fail(err, ERR_USAGE, "no size was given; try 4k or 4k,64k");
	vec_each(&sizes, size)
		if (!boundary_add(into, *size, err))
			return false;
	return true;
}

/* Takes over @sentences. In JSON they are an array under @key. */
static void sentences_print(struct strings sentences, const char *key, enum style style,
			    struct output *out)
{
	if (out->format == FORMAT_JSON) {
		json_open_array(&out->json, key);
		vec_each(&sentences, sentence)
			json_string(&out->json, NULL, *sentence);
		json_close_array(&out->json);
	} else {
		vec_each(&sentences, sentence)
			output_prose(out, style, "%s", *sentence);
	}
	list_release(&sentences);
}

typedef void disk_table(const struct disk_report *report, struct table *table);

/* Text leaves an empty table out. Returns whether it has rows. */
static bool disk_table_print(const struct disk_report *report, disk_table *fill, const char *key,
			     const char *title, struct output *out)
{
	AUTO_TABLE struct table table = { 0 };

	fill(report, &table);
	if (out->format == FORMAT_JSON) {
		table_print(&table, key, out);
	} else if (table_rows(&table)) {
		if (title)
			output_prose(out, STYLE_FAINT, "%s", title);
		table_print(&table, key, out);
		fputc('\n', out->file);
	}
	return table_rows(&table);
}

static void disk_print_body(const struct disk_report *report, struct output *out)
{
	struct strings causes = disk_causes(report);
	bool spaced = causes.count && out->format == FORMAT_TEXT;

	disk_table_print(report, disk_fit_table, "alignment", NULL, out);
	sentences_print(causes, "causes", STYLE_PLAIN, out);
	if (spaced)
		fputc('\n', out->file);
	disk_table_print(
		report, disk_size_table, "sizes",
		"Sizes, rounded down; and natural alignment, the largest power of two that "
		"divides both start and size:",
		out);

	bool compared = disk_table_print(report, disk_latency_table, "latency",
					 "Latency of requests of like size:", out);

	sentences_print(disk_costs(report, compared), "costs", STYLE_PLAIN, out);
	sentences_print(disk_others(report), "others", STYLE_PLAIN, out);
}

static void disk_write(const struct disk_report *report, struct output *out)
{
	AUTO_TABLE struct table geometry = { 0 };

	device_table_columns(&geometry);
	device_table_add(&geometry, &report->capture->devices, report->disk);
	json_open_object(&out->json, NULL);
	for (size_t i = 0; i < geometry.columns.count; i++)
		json_value(&out->json, geometry.columns.items[i].key, table_row(&geometry, 0)[i]);
	json_text(&out->json, "host", report->capture->host);
	json_number(&out->json, "empty_flushes", report->empty_flushes);
	json_number(&out->json, "stacked", report->stacked);
	disk_table_print(report, disk_op_table, "ops", NULL, out);
	disk_print_body(report, out);
	json_close_object(&out->json);
}

static void json_print(const struct alignment *alignment, const struct table *rows,
		       struct output *out)
{
	sentences_print(alignment_verdict(alignment), "verdict", STYLE_PLAIN, out);
	table_print(rows, "rows", out);
	json_number(&out->json, "omitted_rows", rows->omitted);
	json_open_array(&out->json, "disks");
	vec_each(&alignment->disks, report)
		disk_write(*report, out);
	json_close_array(&out->json);
}

static void text_print(const struct alignment *alignment, const struct table *rows, bool owners,
		       struct output *out)
{
	sentences_print(alignment_verdict(alignment), NULL, STYLE_HEADING, out);
	vec_each(&alignment->disks, report) {
		AUTO_FREE char *heading = disk_heading(alignment, *report);

		fputc('\n', out->file);
		output_prose(out, STYLE_HEADING, "%s", heading);
		fputc('\n', out->file);
		disk_print_body(*report, out);
	}
	if (!table_rows(rows))
		return;
	fputc('\n', out->file);
	if (owners)
		output_line(out, STYLE_HEADING, "Who sent the misaligned requests:");
	table_print(rows, NULL, out);
}

static bool ioalign_run(struct analysis *analysis, void *args, struct output *out,
			struct error *err)
{
	const struct query *query = analysis->query;
	const bool owners = out->format == FORMAT_TEXT && !query->by.count && !query->interval_ns;
	const size_t sections = query->interval_ns != 0;
	AUTO_ALIGNMENT struct alignment alignment;
	AUTO_TABLE struct table rows = { 0 };
	const struct groups *groups = owners ? &alignment.owners : &alignment.groups;
	struct sort_key key;

	alignment_init(&alignment, &((struct ioalign_args *)args)->boundaries, &query->by,
		       query->interval_ns);
	alignment_group_columns(groups, &rows);
	if (!field_list_check(&query->by, KIND_BIT(io), err) ||
	    !sort_key_parse(&rows.columns, query->sort ?: "misaligned", &key, err) ||
	    !alignment_collect(&alignment, analysis, err))
		return false;
	alignment_group_rows(groups, &rows);
	table_sort(&rows, sections, key);
	table_limit(&rows, sections, query_row_limit(query, DEFAULT_ROWS));
	if (owners)
		alignment_totals_hide(&rows);

	report_begin(out);
	if (out->format == FORMAT_JSON)
		json_print(&alignment, &rows, out);
	else if (out->format == FORMAT_CSV)
		table_print(&rows, NULL, out);
	else
		text_print(&alignment, &rows, owners, out);
	report_end(analysis, out);
	return true;
}

static void args_release(void *args)
{
	vec_release(&((struct ioalign_args *)args)->boundaries);
}

static const struct option_spec options[] = {
	{ "boundary", 'b', "SIZES", "judge against these sizes, not each disk's physical block",
	  INTO_AS(option_boundaries, struct ioalign_args, boundaries) },
	{ 0 },
};

static const struct command ioalign_command = {
	.name = "ioalign",
	.summary = "which block I/O is misaligned, whose it is, and what it costs",
	.details = "A read or write is misaligned if it starts or ends off a boundary, which need\n"
		   "not be a power of two. Groups are always by device as well as by --by.",
	.examples = EXAMPLES("kanalyze ioalign db.krec", "kanalyze ioalign db.krec --by comm,path",
			     "kanalyze ioalign db.krec --boundary 4k,16k,64k,192k"),
	.shared = TAKES_TIME | TAKES_FILTER | TAKES_BY | TAKES_INTERVAL | TAKES_TABLE,
	.default_kinds = KIND_BIT(io),
	.options = options,
	.args_bytes = sizeof(struct ioalign_args),
	.args_release = args_release,
	.run = ioalign_run,
};
COMMAND(ioalign_command);
