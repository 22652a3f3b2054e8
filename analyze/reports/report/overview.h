// SPDX-License-Identifier: GPL-2.0-or-later
/* All that the HTML page shows, gathered in at most three passes. It draws nothing. */
#pragma once

#include "analyze/aggregate/alignment.h"
#include "analyze/aggregate/folding.h"
#include "analyze/aggregate/forest.h"
#include "analyze/aggregate/summary.h"
#include "analyze/reports/report/cube.h"
#include "analyze/reports/report/long_waits.h"
#include "analyze/reports/report/processes.h"

#define TIMED_FUNCTIONS 3

/* In a profile's `heat`: the bucket of a span's duration, and how many columns later it ends. */
#define HEAT_ROW(bucket, reach) ((bucket) + HISTOGRAM_BUCKETS * (u64)(reach))
#define HEAT_BUCKET(row) ((unsigned)((row) % HISTOGRAM_BUCKETS))

/* The spans of a kind; or of one disk, or one function. */
struct kind_profile {
	const struct kind_info *kind;
	struct text *name; /* the disk or the function */
	struct stats stats;
	u64 failures;
	struct cube heat; /* of the exact spans */
	struct cube load,
		bytes; /* each has one row; the second counts the bytes of block requests */
};

struct kind_overview {
	struct total all; /* on the top layer only */
	struct summary summary; /* by its grouping */
	struct cube cube; /* its rows are the addresses of those groups */
};

/* The stacks of a flame graph. */
struct stack_overview {
	struct folding folding;
	struct cube cube; /* its rows are the addresses of that one's groups */
};

/* It refers to the captures of the analysis's last pass, so it is good until the next. */
struct overview {
	struct analysis *analysis;
	/* Set these three beforehand. */
	bool is_brief; /* it has only the totals of samples and block requests */
	bool shows_recorder; /* krec's own threads, which a brief one always has */
	struct process_ranking
		*ranking; /* a brief one fills it, if it is not NULL; others need it */

	struct kinds kinds; /* those that were recorded */
	struct axis axis;
	VEC(struct kind_profile *) profiles; /* by kind, and then the largest total first */
	VEC(struct kind_overview) by_kind; /* by id */
	struct processes processes;
	struct stack_overview cpu, offcpu;
	struct cube top_requests, top_bytes; /* as a disk's profile has them, of the top layer */
	struct forest forest;
	struct alignment alignment;
	struct wait_list waits;
	u64 recorder_spans; /* that are left out */
	/* Private. */
	struct numbers no_boundaries;
	struct map by_key;
};

/* @overview starts as all zeros, must not move, and must be released even if this fails. */
bool overview_collect(struct overview *overview, struct analysis *analysis, struct error *err);
void overview_release(struct overview *overview);

static inline struct summary *overview_summary(const struct overview *overview,
					       const struct kind_info *kind)
{
	return &overview->by_kind.items[kind->id].summary;
}

/* The first profile of @kind, or NULL if there were no such spans. */
const struct kind_profile *overview_profile(const struct overview *overview,
					    const struct kind_info *kind);
