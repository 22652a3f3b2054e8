// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/html.h"

#include <stdarg.h>

#include "analyze/render/escape.h"
#include "analyze/render/values.h"
#include "base/options.h"

/* A name can be of any length, and a page has a bounded size. */
#define SENTENCE_MAX_BYTES 2000
#define CELL_MAX_BYTES 300

static void markup_add(struct buffer *out, const struct buffer *plain, size_t most_bytes)
{
	size_t length = MIN(plain->count, most_bytes);

	while (length && length < plain->count && (plain->items[length] & 0xc0) == 0x80)
		length--;
	for (size_t i = 0; i < length; i++) {
		if (strchr("<>&\"", plain->items[i]))
			buffer_printf(out, "&#%d;", plain->items[i]);
		else
			buffer_add_byte(out, plain->items[i]);
	}
	if (length < plain->count)
		buffer_add_string(out, "&hellip;");
}

void html_text(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer plain = { 0 };

	escape_text(&plain, text, strlen(text));
	markup_add(out, &plain, SENTENCE_MAX_BYTES);
}

void html_element(struct buffer *out, const char *tag, const char *format, ...)
{
	char text[2 * SENTENCE_MAX_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	buffer_printf(out, "<%s>", tag);
	html_text(out, text);
	buffer_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void html_sentences(struct buffer *out, const char *tag, struct strings sentences)
{
	vec_each(&sentences, sentence)
		html_element(out, tag, "%s", *sentence);
	list_release(&sentences);
}

static bool column_is_shown(const struct table *table, size_t column)
{
	u32 show = table->columns.items[column].show;
	bool any = !(show & SHOW_IF_ANY);

	for (size_t row = 0; !any && row < table_rows(table); row++)
		any = table_row(table, row)[column].bits;
	return any && !(show & SHOW_DATA_ONLY);
}

/* A NULL @row is the heading. */
static void row_add(struct buffer *out, const struct table *table, const struct value *row)
{
	AUTO_BUFFER struct buffer cell = { 0 };

	buffer_add_string(out, "<tr>");
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		if (!column_is_shown(table, i))
			continue;
		cell.count = 0;
		if (row)
			value_add_text(&cell, row[i]);
		else
			column_add_title(&cell, column);
		buffer_printf(out, "<%s%s>", row ? "td" : "th",
			      column->show & SHOW_LEFT ? " class=\"name\"" : "");
		markup_add(out, &cell, CELL_MAX_BYTES);
	}
	buffer_add_string(out, "</tr>\n");
}

void html_table(struct buffer *out, const struct table *table, const char *caption)
{
	if (!table_rows(table))
		return;
	buffer_add_string(out, "<div class=\"scroll\"><table>");
	if (table->omitted)
		html_element(out, "caption", "%s (the first %zu of %zu)", caption,
			     table_rows(table), table_rows(table) + table->omitted);
	else
		html_element(out, "caption", "%s", caption);
	row_add(out, table, NULL);
	for (size_t row = 0; row < table_rows(table); row++)
		row_add(out, table, table_row(table, row));
	buffer_add_string(out, "</table></div>\n");
}
