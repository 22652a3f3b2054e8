// SPDX-License-Identifier: GPL-2.0-or-later
/* A document, or a stream, as a page that needs no other file. */
#include "analyze/render/bars.h"
#include "analyze/render/document.h"
#include "analyze/render/html.h"

/* Frees @markup. */
static void markup_write(struct document *doc, struct buffer *markup)
{
	fputs(buffer_string(markup), doc->out->file);
	vec_release(markup);
}

static void begin(struct document *doc)
{
	struct buffer markup = { 0 };

	html_head(&markup, doc->title);
	buffer_add_string(&markup, "<main class=\"document\">\n");
	markup_write(doc, &markup);
}

static void end(struct document *doc)
{
	fputs("</main></body></html>\n", doc->out->file);
}

static void paragraph_write(struct document *doc, enum style style, const struct buffer *text,
			    bool wraps)
{
	static const char *const classes[] = { [STYLE_PLAIN] = "plain",
					       [STYLE_HEADING] = "lead",
					       [STYLE_FAINT] = "faint",
					       [STYLE_NOTICE] = "notice" };
	struct buffer markup = { 0 };

	buffer_printf(&markup, "<%s class=\"%s\">", wraps ? "p" : "pre", classes[style]);
	html_escaped(&markup, text, SIZE_MAX);
	buffer_printf(&markup, "</%s>\n", wraps ? "p" : "pre");
	markup_write(doc, &markup);
}

static void gap_write(struct document *doc)
{
	fputs("<br>\n", doc->out->file);
}

static void table_write(struct document *doc, const struct table *table, const char *key UNUSED)
{
	struct buffer markup = { 0 };

	html_table(&markup, table, "");
	markup_write(doc, &markup);
}

static void heading_write(struct row_stream *stream)
{
	struct buffer markup = { 0 };

	begin(stream->doc);
	buffer_add_string(&markup, "<table>");
	html_row(&markup, &(struct table){ stream->columns }, NULL);
	markup_write(stream->doc, &markup);
}

static void row_render(struct row_stream *stream, const struct value *row)
{
	html_row(&stream->line, &(struct table){ stream->columns }, row);
}

static void foot_write(struct row_stream *stream)
{
	fputs("</table>", stream->doc->out->file);
	end(stream->doc);
}

const struct renderer html_renderer = {
	.audience = FOR_PEOPLE,
	.begin = begin,
	.end = end,
	.paragraph = paragraph_write,
	.gap = gap_write,
	.histogram = bars_add,
	.table = table_write,
	.stream_begin = heading_write,
	.stream_row = row_render,
	.stream_end = foot_write,
};
