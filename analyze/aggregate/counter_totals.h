// SPDX-License-Identifier: GPL-2.0-or-later
/* Event counters, summed for each group of tasks or for each BPF program. */
#pragma once

#include "analyze/aggregate/groups.h"
#include "analyze/query/pass.h"
#include "model/events.h"

/* Several captures may each have counters of their own. */
#define TOTALS_MAX_COUNTERS 24

/* The state of each group. */
struct counter_sums {
	u64 runs, run_ns; /* of a program */
	struct counter_sum {
		u64 value;
		u64 enabled_ns, paused_ns;
	} counters[TOTALS_MAX_COUNTERS];
};

/* Set `by_program` and the groups' fields and interval. A program's keys are its id and its name.
 */
struct counter_totals {
	bool by_program;
	struct groups groups;
	VEC(struct text *) names;
	bool overflowed;

	/* Private: the fact `counters` of the capture in hand, and the column of each. */
	const struct text *listed;
	size_t listed_count, columns[COUNTERS_MAX];
};

bool counter_totals_collect(struct counter_totals *totals, struct analysis *analysis,
			    struct error *err);
void counter_totals_merge(struct counter_totals *into, const struct counter_totals *from);
void counter_totals_release(struct counter_totals *totals);

/* What it would have counted without its pauses. False if it never counted. */
bool counter_sum_scaled(const struct counter_sum *sum, u64 *out);
