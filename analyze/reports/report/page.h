// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained HTML page from an overview. Each section is a function that appends to it. */
#pragma once

#include "analyze/render/html.h"
#include "analyze/reports/findings/finding.h"
#include "analyze/reports/report/overview.h"

struct page {
	const struct overview *overview;
	struct buffer *out;
	struct findings *findings;
};

/* @title may be NULL. */
void page_draw(const struct overview *overview, struct findings *findings, const char *title,
	       struct buffer *out);

/* `kanalyze COMMAND CAPTURES OPTIONS`, with the page's own --time and filters. */
void page_command(const struct page *page, const char *command, const char *options);

/* The same about one function. */
void page_function_command(const struct page *page, const char *command, const struct text *name);

/* Whether there are spans of @kind. If not, it says why, and how to record them. */
bool page_has(const struct page *page, const struct kind_info *kind);

/* Sorts @table by a column of its own, and shows the first rows. */
void page_top_rows(const struct page *page, struct table *table, const char *column,
		   const char *caption);

static inline const char *name_or_unknown(const struct text *name)
{
	return name ? name->bytes : "[unknown]";
}

void findings_draw(const struct page *page);
void timelines_draw(const struct page *page);
void cpu_draw(const struct page *page);
void waits_draw(const struct page *page);
void trees_draw(const struct page *page);
void latencies_draw(const struct page *page);
void alignment_draw(const struct page *page);
