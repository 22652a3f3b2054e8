// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/document.h"

#include <stdarg.h>

#include "analyze/render/escape.h"
#include "base/options.h"
#include "replay/spans/frames.h"

void document_begin(struct document *doc)
{
	doc->json.file = doc->out->file;
	if (doc->renderer->begin)
		doc->renderer->begin(doc);
}

void document_end(struct document *doc, const struct strings *notes, const struct strings *warnings)
{
	/* Warnings always go to stderr. A saved report must carry them too. */
	const size_t warning_count = warnings && !doc->out->terminal ? warnings->count : 0;
	const size_t note_count = notes ? notes->count : 0;

	if (note_count || warning_count)
		document_gap(doc);
	for (size_t i = 0; i < note_count; i++)
		document_prose(doc, STYLE_FAINT, "%s", notes->items[i]);
	for (size_t i = 0; i < warning_count; i++)
		document_prose(doc, STYLE_NOTICE, "Warning: %s", warnings->items[i]);
	doc->notes_shown = notes && !document_is_for(doc, FOR_CSV);
	if (doc->renderer->end)
		doc->renderer->end(doc);
}

void document_begin_lines(struct document *doc)
{
	doc->json.file = doc->out->file;
	doc->out->width = SIZE_MAX;
	if (document_is_for(doc, FOR_PEOPLE))
		document_begin(doc);
}

void document_end_lines(struct document *doc)
{
	if (document_is_for(doc, FOR_PEOPLE))
		document_end(doc, NULL, NULL);
}

PRINTF_LIKE(4, 0)
static void paragraph_add(struct document *doc, enum style style, bool wraps, const char *format,
			  va_list arguments)
{
	AUTO_BUFFER struct buffer text = { 0 };
	char *raw;
	int length = doc->renderer->paragraph ? vasprintf(&raw, format, arguments) : -1;

	if (length < 0)
		return;
	escape_text(&text, raw, (size_t)length);
	free(raw);
	buffer_string(&text);
	doc->renderer->paragraph(doc, style, &text, wraps);
}

void document_line(struct document *doc, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	paragraph_add(doc, style, false, format, arguments);
	va_end(arguments);
}

void document_prose(struct document *doc, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	paragraph_add(doc, style, true, format, arguments);
	va_end(arguments);
}

void document_escaped_line(struct document *doc, enum style style, const struct buffer *line)
{
	if (doc->renderer->paragraph)
		doc->renderer->paragraph(doc, style, line, false);
}

void document_gap(struct document *doc)
{
	if (doc->renderer->gap)
		doc->renderer->gap(doc);
}

void document_stack(struct document *doc, struct stack *stack)
{
	stack = stack_named(stack);
	for (u32 i = 0; i < stack->count; i++)
		document_line(doc, STYLE_PLAIN, "%*s%s", STACK_INDENT, "",
			      frame_name(stack->frames[i])->bytes);
}

void document_histogram(struct document *doc, const struct histogram *histogram, enum form form)
{
	if (doc->renderer->histogram)
		doc->renderer->histogram(doc, histogram, form);
}

void document_open_object(struct document *doc, const char *key)
{
	if (document_is_for(doc, FOR_JSON))
		json_open_object(&doc->json, key);
}

void document_close_object(struct document *doc)
{
	if (document_is_for(doc, FOR_JSON))
		json_close_object(&doc->json);
}

void document_open_array(struct document *doc, const char *key)
{
	if (document_is_for(doc, FOR_JSON))
		json_open_array(&doc->json, key);
}

void document_close_array(struct document *doc)
{
	if (document_is_for(doc, FOR_JSON))
		json_close_array(&doc->json);
}

void document_value(struct document *doc, const char *key, struct value value)
{
	if (document_is_for(doc, FOR_JSON))
		json_value(&doc->json, key, value);
}

void document_strings(struct document *doc, const char *key, const struct strings *strings)
{
	document_open_array(doc, key);
	vec_each(strings, string)
		document_string(doc, NULL, *string);
	document_close_array(doc);
}

void document_members(struct document *doc, const struct table *table, size_t row)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (!(table->columns.items[i].show & SHOW_TEXT_ONLY))
			document_value(doc, table->columns.items[i].key, table_row(table, row)[i]);
}

void document_table(struct document *doc, const struct table *table, const char *key,
		    enum audience audience)
{
	if (document_is_for(doc, audience))
		doc->renderer->table(doc, table, key);
}

void document_section(struct document *doc, const struct table *table, const char *key,
		      const char *title, enum audience audience)
{
	if (!table_rows(table))
		audience &= ~FOR_PEOPLE;
	if (audience & FOR_PEOPLE)
		document_gap(doc);
	if (audience & FOR_PEOPLE && title)
		document_prose(doc, STYLE_HEADING, "%s", title);
	document_table(doc, table, key, audience);
}

void document_sentences(struct document *doc, const char *key, enum style style,
			struct strings sentences)
{
	document_strings(doc, key, &sentences);
	vec_each(&sentences, sentence)
		document_prose(doc, style, "%s", *sentence);
	list_release(&sentences);
}

void stream_begin(struct row_stream *stream)
{
	if (stream->doc->renderer->stream_begin)
		stream->doc->renderer->stream_begin(stream);
}

void stream_end(struct row_stream *stream)
{
	if (stream->doc->renderer->stream_end)
		stream->doc->renderer->stream_end(stream);
}

void stream_release(struct row_stream *stream)
{
	vec_release(&stream->columns);
	vec_release(&stream->widths);
	vec_release(&stream->line);
	vec_release(&stream->cell);
}
