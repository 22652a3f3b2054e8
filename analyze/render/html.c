// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/html.h"

#include <stdarg.h>

#include "analyze/render/assets.h"
#include "analyze/render/escape.h"
#include "analyze/render/values.h"
#include "base/options.h"

/* A name can be of any length, and a page has a bounded size. */
#define SENTENCE_MAX_BYTES 2000
#define CELL_MAX_BYTES 300
/* A node of a tree starts unfolded if it has this share. */
#define OPEN_SHARE 0.2

void html_escaped(struct buffer *out, const struct buffer *plain, size_t most_bytes)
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
	html_escaped(out, &plain, SENTENCE_MAX_BYTES);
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

/* A narrow screen has no room for a row of headings, so there each figure follows its own. */
static void label_add(struct buffer *out, const struct table_column *column)
{
	AUTO_BUFFER struct buffer title = { 0 };

	cell_add_text(&title, column, NULL);
	buffer_add_string(out, " data-label=\"");
	html_escaped(out, &title, CELL_MAX_BYTES);
	buffer_add_byte(out, '"');
}

void html_row(struct buffer *out, const struct table *table, const struct value *row)
{
	AUTO_BUFFER struct buffer cell = { 0 };

	buffer_add_string(out, "<tr>");
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		if (!column_is_shown(table, i))
			continue;
		cell.count = 0;
		cell_add_text(&cell, column, row ? &row[i] : NULL);
		buffer_printf(out, "<%s%s", row ? "td" : "th",
			      column->show & SHOW_LEFT ? " class=\"name\"" : "");
		if (row && table_rows(table))
			label_add(out, column);
		buffer_add_byte(out, '>');
		html_escaped(out, &cell,
			     column->show & (SHOW_BELOW | SHOW_WHOLE) ? SIZE_MAX : CELL_MAX_BYTES);
	}
	buffer_add_string(out, "</tr>\n");
}

/* The name comes first, and a share last, where it is also drawn as a bar. */
static void node_add(struct buffer *out, const struct table *table, size_t index)
{
	const struct value *row = index < table_rows(table) ? table_row(table, index) : NULL;
	const bool folds = row && table_level(table, index + 1) > table_level(table, index);
	AUTO_BUFFER struct buffer name = { 0 }, figures = { 0 }, share = { 0 }, cell = { 0 };
	double part = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];
		const bool is_share = table_row(table, 0)[i].form == FORM_SHARE;
		struct buffer *into = column->show & SHOW_TREE ? &name
				      : is_share	       ? &share
							       : &figures;

		if (!column_is_shown(table, i))
			continue;
		cell.count = 0;
		cell_add_text(&cell, column, row ? &row[i] : NULL);
		buffer_add_string(into, "<span>");
		html_escaped(into, &cell, CELL_MAX_BYTES);
		buffer_add_string(into, "</span>");
		part = row && row[i].form == FORM_SHARE ? row[i].real : part;
	}
	if (folds)
		buffer_add_string(out, part >= OPEN_SHARE ? "<details open>" : "<details>");
	buffer_printf(out, "<%s class=\"row%s\" style=\"--depth:%u;--share:%.0f%%\">%s%s%s</%s>\n",
		      folds ? "summary" : "div", row ? "" : " head",
		      row ? (unsigned)table_level(table, index) : 0, 100 * part,
		      buffer_string(&name), buffer_string(&figures), buffer_string(&share),
		      folds ? "summary" : "div");
}

/* Nested <details>, which fold without a script. */
static void tree_add(struct buffer *out, const struct table *table)
{
	buffer_add_string(out, "<div class=\"scroll\"><div class=\"tree\">");
	node_add(out, table, table_rows(table));
	for (size_t row = 0; row < table_rows(table); row++) {
		node_add(out, table, row);
		for (u64 level = table_level(table, row + 1); level < table_level(table, row);
		     level++)
			buffer_add_string(out, "</details>");
	}
	buffer_add_string(out, "</div></div>\n");
}

void html_table(struct buffer *out, const struct table *table, const char *caption)
{
	if (!table_rows(table))
		return;
	if (table->levels.count)
		return tree_add(out, table);
	buffer_add_string(out, "<div class=\"scroll\"><table class=\"rows\">");
	if (table->omitted)
		html_element(out, "caption", "%s (the first %zu of %zu)", caption,
			     table_rows(table), table_rows(table) + table->omitted);
	else
		html_element(out, "caption", "%s", caption);
	html_row(out, table, NULL);
	for (size_t row = 0; row < table_rows(table); row++)
		html_row(out, table, table_row(table, row));
	buffer_add_string(out, "</table></div>\n");
}

void html_head(struct buffer *out, const char *title)
{
	buffer_add_string(out,
			  "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
			  "<meta name=\"viewport\" content=\"width=device-width\">\n"
			  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
			  "'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
	html_element(out, "title", "%s - kanalyze", title);
	buffer_printf(out, "\n<style>\n%s%s</style></head>\n<body>", page_style, flame_style);
}
