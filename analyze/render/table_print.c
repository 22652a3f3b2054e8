// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "analyze/render/escape.h"
#include "analyze/render/table.h"
#include "analyze/render/values.h"
#include "base/units.h"
#include "replay/spans/frames.h"

#define GUTTER 2
#define ELLIPSIS "..."
#define STACK_INDENT 8
/* Names are shortened to the first of these before columns are dropped, and then to the second. */
#define COMFORTABLE_WIDTH 40
#define SMALLEST_WIDTH 8

void row_add_json(struct buffer *line, const struct table_columns *columns, const struct value *row)
{
	const char *before = "\"";

	buffer_add_byte(line, '{');
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->items[i].show & SHOW_TEXT_ONLY)
			continue;
		buffer_add_string(line, before);
		buffer_add_string(line, columns->items[i].key);
		buffer_add(line, "\":", 2);
		value_add_json(line, row[i]);
		before = ",\"";
	}
	buffer_add_byte(line, '}');
}

void row_add_csv(struct buffer *line, const struct table_columns *columns, const struct value *row)
{
	size_t written = 0;

	for (size_t i = 0; i < columns->count; i++) {
		if (columns->items[i].show & SHOW_TEXT_ONLY)
			continue;
		if (written++)
			buffer_add_byte(line, ',');
		value_add_csv(line, row ? row[i] : value_string(columns->items[i].key));
	}
}

void heading_add_csv(struct buffer *line, const struct table_columns *columns)
{
	row_add_csv(line, columns, NULL);
}

static void print_csv(const struct table *table, struct output *out)
{
	AUTO_BUFFER struct buffer line = { 0 };

	for (size_t i = 0; i <= table_rows(table); i++) {
		line.count = 0;
		row_add_csv(&line, &table->columns, i ? table_row(table, i - 1) : NULL);
		fprintf(out->file, "%s\n", buffer_string(&line));
	}
}

static void print_json(const struct table *table, const char *key, struct json *json)
{
	json_open_array(json, key);
	for (size_t i = 0; i < table_rows(table); i++) {
		json_open_object(json, NULL);
		for (size_t c = 0; c < table->columns.count; c++)
			if (!(table->columns.items[c].show & SHOW_TEXT_ONLY))
				json_value(json, table->columns.items[c].key,
					   table_row(table, i)[c]);
		json_close_object(json);
	}
	json_close_array(json);
}

void column_add_title(struct buffer *out, const struct table_column *column)
{
	if (column->title)
		return buffer_add_string(out, column->title);
	for (const char *at = column->key; *at && strcmp(at, "_ns") != 0; at++)
		buffer_add_byte(out, (u8)toupper((u8)*at));
}

static void blanks_add(struct buffer *line, size_t count)
{
	while (count--)
		buffer_add_byte(line, ' ');
}

void cell_add_aligned(struct buffer *line, const struct buffer *cell, size_t width, bool left)
{
	const char *text = (const char *)cell->items;
	size_t length = cell->count, used = text_width(text, length);
	bool cut = used > width;

	if (cut) {
		length = text_fitting(text, length, width - MIN(width, strlen(ELLIPSIS)));
		used = text_width(text, length) + strlen(ELLIPSIS);
	}
	blanks_add(line, left ? 0 : width - MIN(used, width));
	if (length)
		buffer_add(line, text, length);
	if (cut)
		buffer_add_string(line, ELLIPSIS);
	blanks_add(line, left ? width - MIN(used, width) : 0);
}

void stack_add_lines(struct buffer *out, struct stack *stack, size_t width)
{
	AUTO_BUFFER struct buffer cell = { 0 };

	stack = stack_named(stack);
	for (u32 i = 0; i < stack->count; i++) {
		cell.count = 0;
		value_add_text(&cell, value_text(frame_name(stack->frames[i])));
		blanks_add(out, STACK_INDENT);
		cell_add_aligned(
			out, &cell,
			MIN(text_width(buffer_string(&cell), cell.count), width - STACK_INDENT),
			true);
		buffer_add_byte(out, '\n');
	}
}

/* The width of each column in text; 0 for one that is not on the line. */
struct layout {
	const struct table *table;
	size_t *widths;
	struct buffer cell, line;
};

/* Row 0 is the heading. */
static void cell_render(struct layout *layout, size_t row, size_t column)
{
	layout->cell.count = 0;
	if (row)
		value_add_text(&layout->cell, table_row(layout->table, row - 1)[column]);
	else
		column_add_title(&layout->cell, &layout->table->columns.items[column]);
}

static size_t column_width(struct layout *layout, size_t column)
{
	const struct table *table = layout->table;
	u32 show = table->columns.items[column].show;
	bool any = !(show & SHOW_IF_ANY);
	size_t width = 0;

	if (show & (SHOW_DATA_ONLY | SHOW_BELOW))
		return 0;
	for (size_t row = 0; row <= table_rows(table); row++) {
		cell_render(layout, row, column);

		size_t needed = text_width(buffer_string(&layout->cell), layout->cell.count);

		width = MAX(width, needed);
		any |= row && table_row(table, row - 1)[column].bits;
	}
	return any ? width : 0;
}

static size_t layout_excess(const struct layout *layout, size_t width)
{
	size_t total = 0;

	for (size_t i = 0; i < layout->table->columns.count; i++)
		if (layout->widths[i])
			total += layout->widths[i] + (total ? GUTTER : 0);
	return total - MIN(total, width);
}

/* Shortens the widest names, but none below @floor. */
static void layout_shrink(struct layout *layout, size_t width, size_t floor)
{
	const struct table_columns *columns = &layout->table->columns;

	for (size_t excess = layout_excess(layout, width); excess; excess--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < columns->count; i++)
			if (columns->items[i].show & SHOW_LEFT &&
			    layout->widths[i] > (widest ? *widest : floor))
				widest = &layout->widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static void layout_fit(struct layout *layout, size_t width)
{
	const struct table_columns *columns = &layout->table->columns;

	layout_shrink(layout, width, COMFORTABLE_WIDTH);
	for (size_t i = columns->count; i-- && layout_excess(layout, width);)
		if (columns->items[i].show & SHOW_IF_ROOM)
			layout->widths[i] = 0;
	layout_shrink(layout, width, SMALLEST_WIDTH);
}

static void row_print(struct layout *layout, size_t row, struct output *out)
{
	const struct table_columns *columns = &layout->table->columns;
	struct buffer *line = &layout->line;

	line->count = 0;
	for (size_t i = 0; i < columns->count; i++) {
		if (!layout->widths[i])
			continue;
		blanks_add(line, line->count ? GUTTER : 0);
		cell_render(layout, row, i);
		cell_add_aligned(line, &layout->cell, layout->widths[i],
				 columns->items[i].show & SHOW_LEFT);
	}
	while (line->count && vec_last(line) == ' ')
		line->count--;
	output_fitted(out, row ? STYLE_PLAIN : STYLE_HEADING, line);
	for (size_t i = 0; row && i < columns->count; i++) {
		struct value value = table_row(layout->table, row - 1)[i];

		if (!(columns->items[i].show & SHOW_BELOW) || value.form != FORM_STACK)
			continue;
		line->count = 0;
		stack_add_lines(line, value.stack, out->width);
		fprintf(out->file, "%s\n", buffer_string(line));
	}
}

static void print_text(const struct table *table, struct output *out)
{
	struct layout layout = { table, xcalloc(table->columns.count, sizeof(size_t)) };

	for (size_t i = 0; i < table->columns.count; i++)
		layout.widths[i] = column_width(&layout, i);
	layout_fit(&layout, out->width);
	for (size_t row = 0; row <= table_rows(table); row++)
		row_print(&layout, row, out);
	if (table->omitted)
		output_line(out, STYLE_FAINT, "(%s more row%s; -n 0 shows all)",
			    count_format(table->omitted).text, plural(table->omitted));
	free(layout.widths);
	vec_release(&layout.cell);
	vec_release(&layout.line);
}

void table_print(const struct table *table, const char *key, struct output *out)
{
	if (out->format == FORMAT_JSON)
		print_json(table, key, &out->json);
	else if (out->format == FORMAT_CSV)
		print_csv(table, out);
	else
		print_text(table, out);
}
