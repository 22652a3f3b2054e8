// SPDX-License-Identifier: GPL-2.0-or-later
/* What one pass learned, besides the spans that it gave to a report. */
#pragma once

#include "analyze/query/default_filters.h"
#include "replay/spans/capture.h"
#include "replay/spans/tallies.h"

/* All zeros is that of no pass. */
struct pass_result {
	struct kinds kinds; /* those that it asked for */
	VEC(struct capture *) captures;
	struct tallies tallies;
	struct total left_out[DEFAULT_FILTER_COUNT];
	struct strings faults; /* warnings about inputs that could not be used; owned */
	bool stopped; /* a report sets this when it has seen enough */
};

void result_release(struct pass_result *result);

/* The sum over the captures. */
u64 result_duration_ns(const struct pass_result *result);

/* The kinds that any of the captures recorded. */
struct kinds result_kinds(const struct pass_result *result);
