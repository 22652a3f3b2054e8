// SPDX-License-Identifier: GPL-2.0-or-later
/* The count, total and distribution of some spans' durations, or of another of their fields. */
#pragma once

#include "base/histogram.h"
#include "replay/spans/capture.h"
#include "replay/spans/span.h"

/* All zeros is empty. */
struct stats {
	struct total all; /* `partial` and `in_bursts` included */
	/* Narrow, since there can be millions of groups. Each still counts to four trillion. */
	struct __attribute__((packed)) {
		u64 partial : 43, in_bursts : 43;
		u64 uncorrectable : 42; /* for a corrected value: those that lack it */
	};
	struct histogram histogram; /* of the rest, where the field is present */
	u64 max_time_ns; /* when the largest started, from the capture's start */
};

/* All but its amount, which the caller adds. Returns whether @value went into the histogram. */
static inline bool stats_count(struct stats *stats, const struct span *span, struct value value,
			       bool keeps_bursts)
{
	stats->all.count++;
	if (!span_is_exact(span, keeps_bursts)) {
		stats->partial += span->partial;
		stats->in_bursts += !span->partial;
		return false;
	}
	if (!value.form)
		return false;
	if (value.bits > stats->histogram.max || !stats->histogram.count)
		stats->max_time_ns = span->start_ns - span->capture->status.start_ns;
	histogram_add(&stats->histogram, value.bits);
	return true;
}

static inline void stats_merge(struct stats *into, const struct stats *from)
{
	if (from->histogram.max > into->histogram.max || !into->histogram.count)
		into->max_time_ns = from->max_time_ns;
	total_merge(&into->all, &from->all);
	into->uncorrectable += from->uncorrectable;
	into->partial += from->partial;
	into->in_bursts += from->in_bursts;
	histogram_merge(&into->histogram, &from->histogram);
}
