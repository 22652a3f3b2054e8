// SPDX-License-Identifier: GPL-2.0-or-later
/* How writes fit the chunks and stripes of a RAID or a thin pool, and what it cost where they do
 * not. */
#pragma once

#include "analyze/aggregate/alignment.h"
#include "analyze/render/table.h"

enum stripe_cost {
	STRIPES_UNJUDGED, /* it has no such layout or no writes, or only inherits the layout */
	STRIPES_WHOLE,
	STRIPES_HARMLESS, /* some writes are off it, but nothing shows a cost */
	STRIPES_COSTLY,
};

enum stripe_cost stripes_judge(const struct alignment *alignment, const struct disk_report *report);
/* "stripe", or "chunk" for a thin volume. */
const char *stripes_unit(const struct disk_report *report);
/* For a disk that is judged. The caller frees it. */
char *stripes_verdict(const struct alignment *alignment, const struct disk_report *report);
/* Fills @table, which is empty, with a row for whole stripes and one for the other writes. */
void stripes_cost_table(const struct disk_report *report, struct table *table);
