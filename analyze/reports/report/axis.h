// SPDX-License-Identifier: GPL-2.0-or-later
/* The time axis that every chart of the page shares. Several captures all start at its left end. */
#pragma once

#include "analyze/query/result.h"

#define COLUMNS_MAX 160

struct axis {
	u64 from_ns; /* from the capture's start */
	u64 length_ns, step_ns;
	unsigned columns; /* the last takes what is left, so that it is never a sliver */
};

struct axis axis_choose(const struct pass_result *result);

/* @at_ns is from the left end. */
static inline unsigned axis_column(const struct axis *axis, u64 at_ns)
{
	return (unsigned)MIN(at_ns / axis->step_ns, axis->columns - 1);
}

/* Where @column starts, from the left end. `columns` gives the right end. */
static inline u64 axis_edge_ns(const struct axis *axis, unsigned column)
{
	return column < axis->columns ? column * axis->step_ns : axis->length_ns;
}

static inline u64 span_offset_ns(const struct span *span)
{
	return span->start_ns - MIN(span->capture->from_ns, span->start_ns);
}

static inline unsigned span_last_column(const struct axis *axis, const struct span *span)
{
	const bool lasts = span->duration_ns && !span_is(span, PROPERTY_INSTANT);

	return axis_column(axis, span_offset_ns(span) + (lasts ? span->duration_ns - 1 : 0));
}

/* The smallest of 1, 2, 5, 10, 20, ... times a power of ten that is at least @least. */
double round_step(double least);
