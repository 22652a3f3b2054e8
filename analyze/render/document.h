// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a report says, written as it goes. A report gives all of it, for people and for programs,
 * and never asks for the format: the renderer takes the parts that are meant for its audience.
 */
#pragma once

#include "analyze/render/json.h"
#include "analyze/render/output.h"
#include "analyze/render/table.h"
#include "base/histogram.h"

enum audience {
	FOR_PEOPLE = 1 << 0, /* text and HTML */
	FOR_JSON = 1 << 1,
	FOR_CSV = 1 << 2, /* which has room for one table */
	FOR_PROGRAMS = FOR_JSON | FOR_CSV,
	FOR_ALL = FOR_PEOPLE | FOR_PROGRAMS,
};

/* Set the first three members. */
struct document {
	const struct renderer *renderer;
	struct output *out;
	const char *title;
	bool notes_shown; /* so that they need not go to stderr */
	bool continues; /* the next table adds rows to the last, so CSV needs no heading */
	struct json json;
};

/* Rows that are written one at a time, where there may be no end to them. */
struct row_stream {
	struct document *doc;
	struct table_columns columns;
	struct numbers widths; /* in text; a column grows to hold a value */
	struct buffer line; /* the last that was rendered, with its newline */
	struct buffer cell;
};

/* One format. Each function but `table` is optional. Text comes already escaped. */
struct renderer {
	enum audience audience;
	void (*begin)(struct document *doc);
	void (*end)(struct document *doc);
	void (*paragraph)(struct document *doc, enum style style, const struct buffer *text,
			  bool wraps);
	void (*gap)(struct document *doc);
	void (*histogram)(struct document *doc, const struct histogram *histogram, enum form form);
	void (*table)(struct document *doc, const struct table *table, const char *key);

	void (*stream_begin)(struct row_stream *stream);
	void (*stream_row)(struct row_stream *stream, const struct value *row);
	void (*stream_end)(struct row_stream *stream);
};

extern const struct renderer text_renderer, json_renderer, csv_renderer, html_renderer;

static inline bool document_is_for(const struct document *doc, enum audience audience)
{
	return doc->renderer->audience & audience;
}

/* Around all else. People get @notes and @warnings as a foot; either may be NULL. */
void document_begin(struct document *doc);
void document_end(struct document *doc, const struct strings *notes,
		  const struct strings *warnings);

/* In their place, where lines never end: each of JSON's is a value, and none is cut to fit. */
void document_begin_lines(struct document *doc);
void document_end_lines(struct document *doc);

/* For people. These are escaped, so they may hold names from a capture. Prose is wrapped. */
void document_line(struct document *doc, enum style style, const char *format, ...)
	PRINTF_LIKE(3, 4);
void document_prose(struct document *doc, enum style style, const char *format, ...)
	PRINTF_LIKE(3, 4);
void document_escaped_line(struct document *doc, enum style style, const struct buffer *line);
void document_gap(struct document *doc);
void document_stack(struct document *doc, struct stack *stack);
void document_histogram(struct document *doc, const struct histogram *histogram, enum form form);

/* For JSON. Every @key is NULL inside an array. */
void document_open_object(struct document *doc, const char *key);
void document_close_object(struct document *doc);
void document_open_array(struct document *doc, const char *key);
void document_close_array(struct document *doc);
void document_value(struct document *doc, const char *key, struct value value);
void document_strings(struct document *doc, const char *key, const struct strings *strings);

/* The cells of one row, as members of the open object. */
void document_members(struct document *doc, const struct table *table, size_t row);

static inline void document_number(struct document *doc, const char *key, u64 number)
{
	document_value(doc, key, value_of(FORM_INT, number));
}

static inline void document_bool(struct document *doc, const char *key, bool truth)
{
	document_value(doc, key, value_of(FORM_BOOL, truth));
}

/* These two write null for NULL. */
static inline void document_string(struct document *doc, const char *key, const char *string)
{
	document_value(doc, key, value_string(string));
}

static inline void document_text(struct document *doc, const char *key, struct text *text)
{
	document_value(doc, key, value_text(text));
}

/* In JSON it is an array under @key. */
void document_table(struct document *doc, const struct table *table, const char *key,
		    enum audience audience);

/* The same, but people get it after a gap and a @title, which may be NULL, and only if it has rows.
 */
void document_section(struct document *doc, const struct table *table, const char *key,
		      const char *title, enum audience audience);

/* Prose for people, and an array under @key for JSON. It takes over @sentences. */
void document_sentences(struct document *doc, const char *key, enum style style,
			struct strings sentences);

/* A stream is a document by itself. Add its columns, and their usual widths, before it begins. */
void stream_begin(struct row_stream *stream);
void stream_end(struct row_stream *stream);
void stream_release(struct row_stream *stream);

/* Only into `line`, so that the caller can sort it. */
static inline void stream_render(struct row_stream *stream, const struct value *row)
{
	stream->line.count = 0;
	stream->doc->renderer->stream_row(stream, row);
}
