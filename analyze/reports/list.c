// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/sorter.h"
#include "analyze/render/escape.h"
#include "analyze/render/table.h"
#include "analyze/render/values.h"
#include "analyze/reports/command.h"
#include "analyze/reports/listing.h"
#include "base/units.h"

#define SORT_MEMORY_BYTES (48 * MIB)
/* Lines are printed before the widest is known. A column grows to hold a value, up to a point. */
#define GROWN_MAX_WIDTH 32
#define PARTIAL_MARK ">"

struct list_args {
	struct field_list fields;
};

struct lister {
	struct analysis *analysis;
	struct output *out;
	struct field_list fields;
	struct table_columns columns;
	const struct list_layout *layout; /* if it adds a description */
	size_t widths[FIELD_COUNT];
	struct sorter *sorter;
	enum field sort_field;
	size_t limit, count;
	bool headed, failed;
	struct error *err;
	struct buffer line, cell;
};

static void lister_release(struct lister *lister)
{
	sorter_free(lister->sorter);
	vec_release(&lister->columns);
	vec_release(&lister->line);
	vec_release(&lister->cell);
}

static size_t usual_width(enum field field)
{
	static const size_t by_field[FIELD_COUNT] = {
		[FIELD_time] = 11,   [FIELD_duration] = 8, [FIELD_comm] = 15, [FIELD_waker] = 15,
		[FIELD_name] = 20,   [FIELD_object] = 15,  [FIELD_cpu] = 3,   [FIELD_state] = 1,
		[FIELD_depth] = 1,   [FIELD_status] = 3,   [FIELD_id] = 16,   [FIELD_parent] = 16,
		[FIELD_sector] = 10, [FIELD_saddr] = 15,
	};

	return by_field[field] ?: 7;
}

/* Moves `cell` to the line, as column @index. */
static void cell_place(struct lister *lister, size_t index)
{
	size_t width = text_width(buffer_string(&lister->cell), lister->cell.count);

	lister->widths[index] = MAX(lister->widths[index], MIN(width, GROWN_MAX_WIDTH));
	if (lister->line.count)
		buffer_add(&lister->line, "  ", 2);
	cell_add_aligned(&lister->line, &lister->cell, MAX(width, lister->widths[index]),
			 lister->columns.items[index].show & SHOW_LEFT);
	lister->cell.count = 0;
}

static void line_fit(struct lister *lister)
{
	struct buffer *line = &lister->line;
	size_t width = lister->out->width;

	while (line->count && vec_last(line) == ' ')
		line->count--;
	if (line->count > width && text_width(buffer_string(line), line->count) > width) {
		line->count = text_fitting(buffer_string(line), line->count, width - 3);
		buffer_add_string(line, "...");
	}
}

static void heading_print(struct lister *lister)
{
	lister->headed = true;
	lister->line.count = 0;
	if (lister->out->format == FORMAT_CSV) {
		heading_add_csv(&lister->line, &lister->columns);
		fprintf(lister->out->file, "%s\n", buffer_string(&lister->line));
	}
	if (lister->out->format != FORMAT_TEXT)
		return;
	for (size_t i = 0; i < lister->columns.count; i++) {
		if (lister->columns.items[i].show & SHOW_BELOW)
			continue;
		column_add_title(&lister->cell, &lister->columns.items[i]);
		cell_place(lister, i);
	}
	if (lister->layout)
		buffer_printf(&lister->line, "  %s", lister->layout->description_title);
	line_fit(lister);
	output_fitted(lister->out, STYLE_HEADING, &lister->line);
}

static void text_render(struct lister *lister, const struct span *span, const struct value *row)
{
	for (size_t i = 0; i < lister->columns.count; i++) {
		if (lister->columns.items[i].show & SHOW_BELOW)
			continue;
		if (span->partial && lister->fields.items[i] == FIELD_duration) {
			buffer_add_string(&lister->cell, PARTIAL_MARK);
			analysis_tally(
				lister->analysis,
				"Partial spans (cut by an edge or by loss), marked " PARTIAL_MARK,
				1);
		}
		value_add_text(&lister->cell, row[i]);
		cell_place(lister, i);
	}
	if (lister->layout) {
		lister->layout->describe(span, &lister->cell);
		buffer_add(&lister->line, "  ", 2);
		escape_text(&lister->line, buffer_string(&lister->cell), lister->cell.count);
		lister->cell.count = 0;
		/* It wraps rather than lose its end, where a call has its result. */
		return;
	}
	line_fit(lister);
}

static void line_render(struct lister *lister, const struct span *span)
{
	enum output_format format = lister->out->format;
	struct value row[FIELD_COUNT] = { 0 };

	lister->line.count = 0;
	for (unsigned i = 0; i < lister->fields.count; i++)
		row[i] = span_field(span, lister->fields.items[i]);
	if (format == FORMAT_JSON)
		row_add_json(&lister->line, &lister->columns, row);
	else if (format == FORMAT_CSV)
		row_add_csv(&lister->line, &lister->columns, row);
	else
		text_render(lister, span, row);
	buffer_add_byte(&lister->line, '\n');
	for (unsigned i = 0; format == FORMAT_TEXT && i < lister->fields.count; i++)
		if (row[i].form == FORM_STACK) {
			stack_add_lines(&lister->line, row[i].stack, lister->out->width);
			buffer_add_byte(&lister->line, '\n');
		}
}

static void on_span(void *context, const struct span *span)
{
	struct lister *lister = context;

	if (!lister->headed)
		heading_print(lister);
	line_render(lister, span);
	if (lister->sorter) {
		lister->failed = !sorter_add(lister->sorter, span_field(span, lister->sort_field),
					     &lister->line, lister->err);
		lister->analysis->stopped = lister->failed;
		return;
	}
	fwrite(lister->line.items, 1, lister->line.count, lister->out->file);
	lister->analysis->stopped = ++lister->count >= lister->limit;
}

/* A live stream's lines must not wait in a buffer for the next chunk. */
static bool on_pause(void *context)
{
	return output_flush(((struct lister *)context)->out);
}

static struct field_list every_field(u32 kinds)
{
	struct field_list list = { 0 };

	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (kinds_fields(kinds) >> field & 1)
			field_list_add(&list, field);
	return list;
}

static void columns_choose(struct lister *lister, const struct field_list *asked)
{
	u32 kinds = lister->analysis->query->kinds;
	const struct list_layout *layout = list_layout_find(kinds);

	lister->fields = *asked;
	if (!asked->count && lister->out->format != FORMAT_TEXT) {
		lister->fields = every_field(kinds);
	} else if (!asked->count) {
		lister->fields = list_text_fields(kinds);
		lister->layout = layout && layout->describe ? layout : NULL;
	}
	for (unsigned i = 0; i < lister->fields.count; i++) {
		vec_push(&lister->columns, field_column(lister->fields.items[i]));
		lister->widths[i] = usual_width(lister->fields.items[i]);
	}
}

/* By any field, shown or not. */
static bool sorter_start(struct lister *lister, const struct query *query, struct error *err)
{
	struct field_list fields = every_field(query->kinds);
	AUTO_VEC struct table_columns columns = { 0 };
	struct sort_key key;

	for (unsigned i = 0; i < fields.count; i++)
		vec_push(&columns, field_column(fields.items[i]));
	if (!sort_key_parse(&columns, query->sort, &key, err))
		return false;
	lister->sort_field = fields.items[key.column];
	lister->sorter = sorter_new(key.descending, lister->limit, SORT_MEMORY_BYTES);
	return true;
}

static bool list_run(struct analysis *analysis, void *args, struct output *out, struct error *err)
{
	const struct query *query = analysis->query;
	const struct field_list *asked = &((const struct list_args *)args)->fields;
	AUTO(lister_release) struct lister lister = { analysis, out, .err = err };

	lister.limit = query_row_limit(query, SIZE_MAX);
	if (!field_list_check(asked, query->kinds, err) ||
	    (query->sort && !sorter_start(&lister, query, err)))
		return false;
	columns_choose(&lister, asked);

	struct pass pass = { query->kinds,
			     field_list_set(&lister.fields) | 1ULL << lister.sort_field, &lister,
			     on_span, on_pause };

	pass.fields |= lister.layout ? lister.layout->describe_fields : 0;
	if (!analysis_run(analysis, &pass, err) || lister.failed)
		return false;
	if (!lister.headed)
		heading_print(&lister);
	return !lister.sorter || sorter_write(lister.sorter, out->file, err);
}

static const struct option_spec options[] = {
	{ "fields", 0, "FIELDS", "show these fields, with commas",
	  INTO_AS(option_fields, struct list_args, fields) },
	{ 0 },
};

static const struct command list_command = {
	.name = "list",
	.summary = "a line for each span, as it ends",
	.details =
		"JSON is one object to a line. JSON and CSV have every field; text has the most\n"
		"useful ones. --sort takes any field.",
	.examples = EXAMPLES("kanalyze list boot.krec -k exec --sort time",
			     "kanalyze list boot.krec -k offcpu --sort duration -n 5 --fields "
			     "duration,comm,stack",
			     "krec -o - | kanalyze list - -k io"),
	.shared = TAKES_SPANS | TAKES_TABLE,
	.options = options,
	.args_bytes = sizeof(struct list_args),
	.run = list_run,
};
COMMAND(list_command);
