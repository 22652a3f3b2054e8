// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the intervals of a summary as they pass, and then forgets them. */
#pragma once

#include "analyze/aggregate/summary.h"

/* What a command prints for a summary: of the whole pass, or of one interval. */
struct summary_printer {
	void *context;
	/* It shows at most @most_rows for each interval, besides the query's own limit. */
	void (*print)(void *context, struct summary *summary, size_t most_rows,
		      struct document *doc);
};

/*
 * Fills @summary by a pass, and writes the whole document. With --live, or for text about a pipe,
 * it prints each interval soon after its end.
 */
bool summary_report(struct summary *summary, struct analysis *analysis,
		    const struct summary_printer *printer, struct document *doc, struct error *err);
