// SPDX-License-Identifier: GPL-2.0-or-later
/* A document's one table, or a stream, as CSV. */
#include "analyze/render/document.h"
#include "analyze/render/values.h"

/* A NULL @row is the heading. */
static void row_add(struct buffer *line, const struct table_columns *columns,
		    const struct value *row)
{
	size_t written = 0;

	for (size_t i = 0; i < columns->count; i++) {
		if (columns->items[i].show & SHOW_TEXT_ONLY)
			continue;
		if (written++)
			buffer_add_byte(line, ',');
		value_add_csv(line, row ? row[i] : value_string(columns->items[i].key));
	}
	buffer_add_byte(line, '\n');
}

static void row_write(struct document *doc, const struct table_columns *columns,
		      const struct value *row)
{
	AUTO_BUFFER struct buffer line = { 0 };

	row_add(&line, columns, row);
	fwrite(line.items, 1, line.count, doc->out->file);
}

static void table_write(struct document *doc, const struct table *table, const char *key UNUSED)
{
	if (!doc->continues)
		row_write(doc, &table->columns, NULL);
	for (size_t row = 0; row < table_rows(table); row++)
		row_write(doc, &table->columns, table_row(table, row));
}

static void heading_write(struct row_stream *stream)
{
	row_write(stream->doc, &stream->columns, NULL);
}

static void row_render(struct row_stream *stream, const struct value *row)
{
	row_add(&stream->line, &stream->columns, row);
}

const struct renderer csv_renderer = {
	.audience = FOR_CSV,
	.table = table_write,
	.stream_begin = heading_write,
	.stream_row = row_render,
};
