// SPDX-License-Identifier: GPL-2.0-or-later
/* Pieces of an HTML page. Whatever comes from a capture must go through one of these. */
#pragma once

#include "analyze/render/table.h"

/* Any bytes, as text or as the value of an attribute in double quotes. */
void html_text(struct buffer *out, const char *text);

/* @tag is the element's name and any attributes; the formatted contents are escaped. */
void html_element(struct buffer *out, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);

/* An element for each sentence. It takes over @sentences. */
void html_sentences(struct buffer *out, const char *tag, struct strings sentences);

/* The columns that text would show. Nothing, for a table without rows. */
void html_table(struct buffer *out, const struct table *table, const char *caption);

/* One row of it, or for NULL its heading. */
void html_row(struct buffer *out, const struct table *table, const struct value *row);

/* Text that escape_text() has seen, cut to @most_bytes. */
void html_escaped(struct buffer *out, const struct buffer *plain, size_t most_bytes);

/* A page up to the start of its body. */
void html_head(struct buffer *out, const char *title);
