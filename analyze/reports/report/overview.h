// SPDX-License-Identifier: GPL-2.0-or-later
/* All that the HTML page shows, gathered in at most three passes. It draws nothing. */
#pragma once

#include "analyze/aggregate/alignment.h"
#include "analyze/aggregate/folding.h"
#include "analyze/aggregate/forest.h"
#include "analyze/aggregate/summary.h"

#define COLUMNS_MAX 120
#define LONGEST_WAITS 8
#define TIMED_FUNCTIONS 3

/* The time axis that every chart shares. Several captures all start at its left end. */
struct axis {
	u64 from_ns; /* from the capture's start */
	u64 length_ns, step_ns;
	unsigned columns; /* the last takes what is left, so that it is never a sliver */
};

struct series {
	double sums[COLUMNS_MAX];
};

/* The spans of a kind; or of one disk, or one function. */
struct kind_profile {
	const struct kind_info *kind;
	struct text *name; /* the disk or the function */
	struct stats stats;
	u64 failures;
	u32 heat[COLUMNS_MAX][HISTOGRAM_BUCKETS];
	struct series busy_ns;
	struct series requests[DIRECTIONS], bytes[DIRECTIONS];
};

struct kind_overview {
	struct total all; /* on the top layer only */
	struct summary summary; /* by its grouping */
};

struct long_wait {
	u64 time_ns, duration_ns;
	bool partial;
	bool stall; /* long, and on a kernel lock or I/O: other waits can be long by design */
	struct value tid, comm, place, site, reason, waker;
};

/* It refers to the captures of the analysis's last pass, so it is good until the next. */
struct overview {
	struct analysis *analysis;
	struct kinds kinds; /* those that were recorded */
	bool is_brief; /* set beforehand: it has only samples and block requests, and no graphs or
			  trees */
	struct axis axis;
	VEC(struct kind_profile *) profiles; /* by kind, and then the largest total first */
	VEC(struct kind_overview) by_kind; /* by id */
	struct folding cpu, offcpu;
	struct forest forest;
	struct alignment alignment;
	VEC(struct long_wait) waits; /* stalls first, then the longest; no sleeps or polls */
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

/* The group of @kind with the largest total, or NULL. */
const struct group *overview_largest(const struct overview *overview, const struct kind_info *kind);

/* The smallest of 1, 2, 5, 10, 20, ... times a power of ten that is at least @least. */
double round_step(double least);
