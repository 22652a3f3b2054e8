// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/command.h"
#include "analyze/query/trust.h"
#include "analyze/render/device_table.h"
#include "analyze/reports/ioalign/sentences.h"
#include "analyze/reports/ioalign/stripes.h"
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

typedef void disk_table(const struct disk_report *report, struct table *table);

/* Text leaves an empty table out. Returns whether it has rows. */
static bool disk_table_print(const struct disk_report *report, disk_table *fill, const char *key,
			     const char *title, struct document *doc)
{
	AUTO_TABLE struct table table = { 0 };

	fill(report, &table);
	if (title && table_rows(&table))
		document_prose(doc, STYLE_FAINT, "%s", title);
	document_table(doc, &table, key, table_rows(&table) ? FOR_PEOPLE | FOR_JSON : FOR_JSON);
	if (table_rows(&table))
		document_gap(doc);
	return table_rows(&table);
}

static void disk_print_body(const struct disk_report *report, struct document *doc)
{
	struct strings causes = disk_causes(report);
	bool spaced = causes.count;

	disk_table_print(report, disk_fit_table, "alignment", NULL, doc);
	document_sentences(doc, "causes", STYLE_PLAIN, causes);
	if (spaced)
		document_gap(doc);
	disk_table_print(report, disk_layout_table, "stripes",
			 "Against the chunk and stripe that it reports:", doc);
	disk_table_print(report, stripes_cost_table, "stripe_costs",
			 "What its writes led to on the devices beneath:", doc);
	disk_table_print(
		report, disk_size_table, "sizes",
		"Sizes, rounded down; and natural alignment, the largest power of two that "
		"divides both start and size:",
		doc);

	bool compared = disk_table_print(report, disk_latency_table, "latency",
					 "Latency of requests of like size:", doc);

	document_sentences(doc, "costs", STYLE_PLAIN, disk_costs(report, compared));
	document_sentences(doc, "others", STYLE_PLAIN, disk_others(report));
}

static void disk_print(const struct alignment *alignment, const struct disk_report *report,
		       struct document *doc)
{
	AUTO_FREE char *heading = disk_heading(alignment, report);
	AUTO_TABLE struct table geometry = { 0 };
	AUTO_TABLE struct table ops = { 0 };

	device_table_columns(&geometry);
	device_table_add(&geometry, &report->capture->devices, report->disk);
	disk_op_table(report, &ops);
	document_gap(doc);
	document_prose(doc, STYLE_HEADING, "%s", heading);
	document_gap(doc);
	document_open_object(doc, NULL);
	document_members(doc, &geometry, 0);
	document_text(doc, "host", report->capture->host);
	document_number(doc, "empty_flushes", report->empty_flushes);
	document_number(doc, "stacked", report->stacked);
	document_table(doc, &ops, "ops", FOR_JSON);
	disk_print_body(report, doc);
	document_close_object(doc);
}

/* Fills @rows, which is empty. */
static bool groups_rank(const struct groups *groups, const struct query *query, struct table *rows,
			struct error *err)
{
	const size_t sections = query->interval_ns != 0;
	struct sort_key key;

	alignment_group_columns(groups, rows);
	if (!sort_key_parse(&rows->columns, query->sort ?: "misaligned", &key, err))
		return false;
	alignment_group_rows(groups, rows);
	table_sort(rows, sections, key);
	table_limit(rows, sections, query_row_limit(query, DEFAULT_ROWS));
	return true;
}

static bool ioalign_run(struct analysis *analysis, void *args, struct document *doc,
			struct error *err)
{
	const struct query *query = analysis->query;
	/* Unless they say how to group, people are shown the senders. */
	const bool owners =
		document_is_for(doc, FOR_PEOPLE) && !query->by.count && !query->interval_ns;
	AUTO_ALIGNMENT struct alignment alignment;
	AUTO_TABLE struct table rows = { 0 };
	AUTO_TABLE struct table trial = { 0 };
	const struct groups *groups = owners ? &alignment.owners : &alignment.groups;

	alignment_init(&alignment, &((struct ioalign_args *)args)->boundaries, &query->by,
		       query->interval_ns);
	/* The first, without rows, refuses a wrong --sort before anything is read. */
	if (!groups_rank(groups, query, &trial, err) ||
	    !alignment_collect(&alignment, analysis, err) ||
	    !groups_rank(groups, query, &rows, err))
		return false;
	if (owners)
		alignment_totals_hide(&rows);
	document_begin(doc);
	document_sentences(doc, "verdict", STYLE_HEADING, alignment_verdict(&alignment));
	document_open_array(doc, "disks");
	vec_each(&alignment.disks, report)
		disk_print(&alignment, *report, doc);
	document_close_array(doc);
	document_section(doc, &rows, "rows", owners ? "Who sent the misaligned requests:" : NULL,
			 FOR_ALL);
	document_number(doc, "omitted_rows", rows.omitted);
	report_end(analysis, doc);
	return true;
}

static void args_release(void *args)
{
	vec_release(&((struct ioalign_args *)args)->boundaries);
}

static const struct option_spec options[] = {
	{ "boundary", 'b', "SIZES",
	  "judge against these sizes, not each disk's block, chunk and stripe",
	  INTO_AS(option_boundaries, struct ioalign_args, boundaries) },
	{ 0 },
};

const struct command ioalign_command = {
	.name = "ioalign",
	.summary = "which block I/O is misaligned, whose it is, and what it costs",
	.details = "A read or write is misaligned if it starts or ends off a boundary, which need\n"
		   "not be a power of two. Groups are always by device as well as by --by.",
	.examples = EXAMPLES("kanalyze ioalign db.krec", "kanalyze ioalign db.krec --by comm,path",
			     "kanalyze ioalign db.krec --boundary 4k,16k,64k,192k"),
	.shared = TAKES_TIME | TAKES_FILTER | TAKES_BY | TAKES_INTERVAL | TAKES_TABLE,
	.habits = SHOWS_EVERY_LAYER,
	.default_kinds = "io",
	.options = options,
	.args_bytes = sizeof(struct ioalign_args),
	.args_release = args_release,
	.sort_columns = "misaligned requests bytes",
	.run = ioalign_run,
};
