// SPDX-License-Identifier: GPL-2.0-or-later
/* A document as one JSON object; a stream as one object to a line. */
#include "analyze/render/document.h"
#include "analyze/render/values.h"

static void begin(struct document *doc)
{
	document_open_object(doc, NULL);
}

/* The rows of a tree nest, each with an array of "children". */
static void table_write(struct document *doc, const struct table *table, const char *key)
{
	const size_t rows = table_rows(table);

	document_open_array(doc, key);
	for (size_t row = 0; row < rows; row++) {
		document_open_object(doc, NULL);
		document_members(doc, table, row);
		if (!table->levels.count) {
			document_close_object(doc);
			continue;
		}
		document_open_array(doc, "children");
		for (u64 level = table_level(table, row + 1); level <= table_level(table, row);
		     level++) {
			document_close_array(doc);
			document_close_object(doc);
		}
	}
	document_close_array(doc);
}

/* Keys are plain names, which need no escaping. */
static void row_render(struct row_stream *stream, const struct value *row)
{
	struct buffer *line = &stream->line;
	const char *before = "\"";

	buffer_add_byte(line, '{');
	for (size_t i = 0; i < stream->columns.count; i++) {
		const struct table_column *column = &stream->columns.items[i];

		if (column->show & SHOW_TEXT_ONLY ||
		    (column->show & SHOW_IF_PRESENT && !row[i].form))
			continue;
		buffer_add_string(line, before);
		buffer_add_string(line, column->key);
		buffer_add(line, "\":", 2);
		value_add_json(line, row[i]);
		before = ",\"";
	}
	buffer_add(line, "}\n", 2);
}

const struct renderer json_renderer = {
	.audience = FOR_JSON,
	.begin = begin,
	.end = document_close_object,
	.table = table_write,
	.stream_row = row_render,
};
