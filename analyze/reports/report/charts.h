// SPDX-License-Identifier: GPL-2.0-or-later
/* Charts over the page's time axis, coloured by its style sheet. A script can redraw them. */
#pragma once

#include "analyze/reports/report/page.h"

enum lane_unit {
	LANE_CPUS, /* the cube's amounts are nanoseconds */
	LANE_BYTES, /* its counts are bytes */
	LANE_REQUESTS,
};

/* Each column shows its sum for each second, stacked by process. */
void lane_draw(const struct page *page, const char *title, enum lane_unit unit,
	       const struct cube *cube);

/* The times of the axis, beneath some lanes. */
void ticks_draw(const struct page *page);

/* Durations over time, with their histogram beside them. There must be some. */
void heat_map_draw(const struct page *page, const struct kind_profile *profile);
