// SPDX-License-Identifier: GPL-2.0-or-later
/* Charts as inline SVG, coloured by page.css. */
#pragma once

#include "analyze/reports/report/overview.h"

enum chart_unit {
	CHART_CPUS, /* the sums are nanoseconds */
	CHART_BYTES,
	CHART_REQUESTS,
};

struct chart {
	const char *title;
	enum chart_unit unit;
	struct {
		const char *name;
		const struct series *series; /* or NULL */
	} layers[2]; /* stacked, the lower first */
};

/* Each column shows its sum for each second. */
void chart_draw(const struct chart *chart, const struct axis *axis, struct buffer *out);

/* Durations over time, with their histogram beside them. There must be some. */
void heat_map_draw(const struct kind_profile *profile, const struct axis *axis, struct buffer *out);
