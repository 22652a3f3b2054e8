// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained HTML page from an overview. Each section is a function that appends to it. */
#pragma once

#include "analyze/render/html.h"
#include "analyze/reports/findings/finding.h"
#include "analyze/reports/report/overview.h"

#define DISKS_MAX 4 /* that have charts */

struct page {
	const struct overview *overview;
	struct buffer *out;
	struct findings *findings;
	/* The parts that follow a selection, as an open array. web/page/data.js describes them. */
	struct json *parts;
	size_t detail; /* a part may take up to so many cells; it halves until the page is small
			  enough */
};

/* @title may be NULL. */
void page_draw(const struct overview *overview, struct findings *findings, const char *title,
	       struct buffer *out);

/* `kanalyze COMMAND CAPTURES OPTIONS`, with the page's own --time and filters. A selection adds to
 * it. */
void page_command(const struct page *page, const char *command, const char *options);

/* The same about one function. */
void page_function_command(const struct page *page, const char *command, const struct text *name);

/* Whether there are spans of @kind. If not, it says why, and how to record them. */
bool page_has(const struct page *page, const struct kind_info *kind);

/* Opens an element for the next of the `parts`, and its object, which is of @type. */
void page_open_part(const struct page *page, const char *type);
void page_close_part(const struct page *page);

/* For a part's object: a text as people see it, and the titles of a table's first @count columns.
 */
void page_write_text(const struct page *page, const char *key, struct value text);
void page_write_columns(const struct page *page, const struct table *table, size_t count);

/* Says, once there is a selection, that @what does not follow it. */
void page_mark_whole(const struct page *page, const char *what);

/* Sorts @table by a column of its own, and shows the first rows. */
void page_top_rows(const struct page *page, struct table *table, const char *column,
		   const char *caption);

static inline const char *name_or_unknown(const struct text *name)
{
	return name ? name->bytes : "[unknown]";
}

/* A table of @kind, and a flame graph, that follow the selection. */
void summary_draw(const struct page *page, const struct kind_info *kind, const char *caption);
void graph_draw(const struct page *page, const struct stack_overview *stacks, const char *title);

void findings_draw(const struct page *page);
void scene_draw(const struct page *page, const struct scene *scene);
void timelines_draw(const struct page *page);
void cpu_draw(const struct page *page);
void waits_draw(const struct page *page);
void trees_draw(const struct page *page);
void latencies_draw(const struct page *page);
void alignment_draw(const struct page *page);
