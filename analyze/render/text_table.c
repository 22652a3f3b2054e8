// SPDX-License-Identifier: GPL-2.0-or-later
#include <assert.h>
#include <ctype.h>

#include "analyze/render/escape.h"
#include "analyze/render/text_table.h"
#include "analyze/render/values.h"
#include "base/units.h"
#include "replay/spans/frames.h"

#define GUTTER 2
#define ELLIPSIS "..."
/* Names are shortened to the first of these before columns are dropped, and then to the second. */
#define COMFORTABLE_WIDTH 40
#define SMALLEST_WIDTH 8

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
	bool *is_last; /* by row of a tree: among its siblings */
	struct buffer guides; /* of the levels above the row in hand */
	struct buffer cell, line;
};

/* Rows of a tree must come in order, since each one's guides go on from those of the one before. */
static void guides_add(struct layout *layout, size_t row)
{
	const u64 level = table_level(layout->table, row);

	layout->guides.count = level ? 2 * (level - 1) : 0;
	if (!level)
		return;
	buffer_printf(&layout->cell, "%s%s", buffer_string(&layout->guides),
		      layout->is_last[row] ? "`-" : "|-");
	buffer_add_string(&layout->guides, layout->is_last[row] ? "  " : "| ");
}

static bool *last_siblings_find(const struct table *table)
{
	bool *is_last = xcalloc(table->levels.count + 1, sizeof(bool));
	AUTO_VEC VEC(bool) followed = { 0 }; /* by level */

	for (size_t row = table->levels.count; row--;) {
		size_t level = table_level(table, row);

		vec_extend(&followed, level + 1);
		assert(followed.items);
		followed.count = level + 1;
		is_last[row] = !TAKE_LEAVING(followed.items[level], true);
	}
	return is_last;
}

/* Row 0 is the heading. */
static void cell_render(struct layout *layout, size_t row, size_t index)
{
	const struct table_column *column = &layout->table->columns.items[index];

	layout->cell.count = 0;
	if (row && column->show & SHOW_TREE)
		guides_add(layout, row - 1);
	cell_add_text(&layout->cell, column,
		      row ? &table_row(layout->table, row - 1)[index] : NULL);
}

static size_t column_width(struct layout *layout, size_t column)
{
	const struct table *table = layout->table;
	size_t width = 0;

	if (!column_is_shown(table, column) || table->columns.items[column].show & SHOW_BELOW)
		return 0;
	for (size_t row = 0; row <= table_rows(table); row++) {
		cell_render(layout, row, column);

		size_t needed = text_width(buffer_string(&layout->cell), layout->cell.count);

		width = MAX(width, needed);
	}
	return width;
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

void text_table_print(const struct table *table, struct output *out)
{
	struct layout layout = { table, xcalloc(table->columns.count, sizeof(size_t)),
				 last_siblings_find(table) };

	for (size_t i = 0; i < table->columns.count; i++)
		layout.widths[i] = column_width(&layout, i);
	layout_fit(&layout, out->width);
	for (size_t row = 0; row <= table_rows(table); row++)
		row_print(&layout, row, out);
	layout.line.count = 0;
	buffer_printf(&layout.line, "(%s more row%s; -n 0 shows all)",
		      count_format(table->omitted).text, plural(table->omitted));
	if (table->omitted)
		output_fitted(out, STYLE_FAINT, &layout.line);
	free(layout.widths);
	free(layout.is_last);
	vec_release(&layout.guides);
	vec_release(&layout.cell);
	vec_release(&layout.line);
}
