// SPDX-License-Identifier: GPL-2.0-or-later
/* An alignment as tables, for any format. Each function fills a table that is empty. */
#pragma once

#include "analyze/aggregate/alignment.h"
#include "analyze/render/table.h"

/* A row for each group and boundary, in no order. @groups is `groups` or `owners`. */
void alignment_group_columns(const struct groups *groups, struct table *table);
void alignment_group_rows(const struct groups *groups, struct table *table);

/* The owners' groups hold only what is misaligned, so they have no total to show. */
void alignment_totals_hide(struct table *table);

/* A row for each boundary and direction. */
void disk_fit_table(const struct disk_report *report, struct table *table);
/* The same for its chunk and stripe. */
void disk_layout_table(const struct disk_report *report, struct table *table);

/* A row for each power of two that is the size, or the natural alignment, of some request. */
void disk_size_table(const struct disk_report *report, struct table *table);

/* A row for each boundary, direction and size that had both aligned and misaligned requests. */
void disk_latency_table(const struct disk_report *report, struct table *table);

/* A row for each operation, those without alignment too. */
void disk_op_table(const struct disk_report *report, struct table *table);
