// SPDX-License-Identifier: GPL-2.0-or-later
/* Spans added up by row, process and column of the axis: what the page needs for any selection. */
#pragma once

#include "analyze/render/json.h"
#include "analyze/reports/report/axis.h"

struct cube_cell {
	u64 row;
	u8 process, column;
	u64 count; /* of the spans that start in the column */
	u64 carried; /* of those that were under way as it began */
	u64 amount; /* their time in it, or the sum of another field */
};

/* All zeros is an empty one. */
struct cube {
	struct map cells;
	bool overflowed; /* it would have taken too much memory, and is empty */
};

enum cube_measure {
	MEASURE_COUNT = 1 << 0,
	MEASURE_CARRIED = 1 << 1,
	MEASURE_AMOUNT = 1 << 2,
	MEASURE_ALL = MEASURE_COUNT | MEASURE_CARRIED | MEASURE_AMOUNT,
};

void cube_add(struct cube *cube, struct cube_cell cell);

/*
 * Adds @span to each column that it lies in, with the row, process and count of @model. A model
 * with an amount spreads that, in place of the span's time.
 */
void cube_add_span(struct cube *cube, const struct axis *axis, const struct span *span,
		   struct cube_cell model);

/* A copy in which row N is the value of N in @numbers, less 1; or 0, if it has none. */
struct cube cube_numbered(const struct cube *cube, const struct map *numbers);

/*
 * Merges the smallest rows into their @parents until at most @most_cells cells and rows are left.
 * Row 0 is the root, and a parent comes before its children. Returns the rows that are left, in
 * order, which are now numbered by their places in that.
 */
struct numbers cube_prune(struct cube *cube, const struct numbers *parents,
			  enum cube_measure weight, size_t most_cells);

/* An object with an array for each of "row", "process", "column" and @measures. The first and the
 * third hold differences from the cell before. */
void cube_write(const struct cube *cube, u32 measures, struct json *json, const char *key);

void cube_release(struct cube *cube);
