// SPDX-License-Identifier: GPL-2.0-or-later
/* A filter reduced, for each kind, to what the kernel must test when a span starts. */
#pragma once

#include "filters/filter.h"
#include "model/filter.h"

/* What the kernel knows of one kind. All zeros: nothing. */
struct kernel_knowledge {
	u64 fields;
	enum field name_is; /* the field that `name` equals, if that is among them */
};

/*
 * Here the `low` of a FILTER_MATCHES step is the number of a pattern. A set of patterns stands for
 * a text: those that it matches.
 */
struct kernel_filter {
	struct filter_plan plan;
	bool lets_more[KIND_COUNT]; /* it accepts spans of the kind that the filter may not */
	VEC(struct filter_step) steps;
	VEC(struct pattern_state) states; /* of the patterns that the kernel runs itself */
	struct pattern *patterns[FILTER_MAX_PATTERNS]; /* borrowed from the filter */
};

/*
 * Fills @out, which starts as all zeros and must be released even on failure. @knowledge has a row
 * for every kind. A test that the kernel cannot make lets the span through. A filter that is too
 * large for the kernel is refused, as ERR_USAGE.
 */
bool kernel_filter_init(struct kernel_filter *out, const struct filter *filter, struct kinds kinds,
			const struct kernel_knowledge *knowledge, struct error *err);
void kernel_filter_release(struct kernel_filter *kernel);

/* The set of the patterns on @field that @text matches. */
u64 kernel_filter_matches(const struct kernel_filter *kernel, enum field field, const char *text);

/* False if the kinds of the spans alone rule out a match, as `kind == io` does without them. */
bool filter_can_match(const struct filter *filter, struct kinds kinds);
