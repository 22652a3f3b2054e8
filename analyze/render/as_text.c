// SPDX-License-Identifier: GPL-2.0-or-later
/* A document, or a stream, for a terminal. */
#include "analyze/render/bars.h"
#include "analyze/render/document.h"
#include "analyze/render/escape.h"
#include "analyze/render/text_table.h"
#include "analyze/render/values.h"

/* A stream's lines are written before the widest is known, so its columns grow, up to a point. */
#define GROWN_MAX_WIDTH 32

static void paragraph_write(struct document *doc, enum style style, const struct buffer *text,
			    bool wraps)
{
	(wraps ? output_wrapped : output_fitted)(doc->out, style, text);
}

static void gap_write(struct document *doc)
{
	fputc('\n', doc->out->file);
}

static void table_write(struct document *doc, const struct table *table, const char *key UNUSED)
{
	text_table_print(table, doc->out);
}

/* Moves `cell` to the line, as column @index. */
static void cell_place(struct row_stream *stream, size_t index)
{
	const u32 show = stream->columns.items[index].show;
	size_t width = text_width(buffer_string(&stream->cell), stream->cell.count);
	u64 *usual = &stream->widths.items[index];

	*usual = MAX(*usual, MIN(width, GROWN_MAX_WIDTH));
	if (stream->line.count)
		buffer_add(&stream->line, "  ", 2);
	cell_add_aligned(&stream->line, &stream->cell, MAX(width, *usual), show & SHOW_LEFT);
	stream->cell.count = 0;
}

/* A NULL @row is the heading. */
static void cells_place(struct row_stream *stream, const struct value *row)
{
	struct buffer *line = &stream->line;
	size_t width = stream->doc->out->width;

	for (size_t i = 0; i < stream->columns.count; i++) {
		const struct table_column *column = &stream->columns.items[i];

		if (column->show & (SHOW_BELOW | SHOW_DATA_ONLY))
			continue;
		cell_add_text(&stream->cell, column, row ? &row[i] : NULL);
		cell_place(stream, i);
		width = column->show & SHOW_WHOLE ? SIZE_MAX : width;
	}
	while (line->count && vec_last(line) == ' ')
		line->count--;
	if (line->count > width && text_width(buffer_string(line), line->count) > width) {
		line->count = text_fitting(buffer_string(line), line->count, width - 3);
		buffer_add_string(line, "...");
	}
}

static void heading_write(struct row_stream *stream)
{
	cells_place(stream, NULL);
	output_fitted(stream->doc->out, STYLE_HEADING, &stream->line);
}

static void row_render(struct row_stream *stream, const struct value *row)
{
	cells_place(stream, row);
	buffer_add_byte(&stream->line, '\n');
	for (size_t i = 0; i < stream->columns.count; i++)
		if (row[i].form == FORM_STACK) {
			stack_add_lines(&stream->line, row[i].stack, stream->doc->out->width);
			buffer_add_byte(&stream->line, '\n');
		}
}

const struct renderer text_renderer = {
	.audience = FOR_PEOPLE,
	.paragraph = paragraph_write,
	.gap = gap_write,
	.histogram = bars_add,
	.table = table_write,
	.stream_begin = heading_write,
	.stream_row = row_render,
};
