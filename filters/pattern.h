// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Exact texts, globs and regular expressions, as one kind of automaton over bytes. libc's matchers
 * will not do: the kernel must give the same answers, which it can from an automaton's table.
 * Matching also takes linear time, and depends on no locale.
 */
#pragma once

#include "filters/source.h"
#include "model/filter.h"

enum pattern_syntax {
	PATTERN_LITERAL,
	PATTERN_GLOB,
	PATTERN_REGEX,
};

struct pattern;

/* Matches what any of @texts does. Adds its size to @total_size, which is bounded. */
struct pattern *pattern_new(const struct source_range *texts, size_t count,
			    enum pattern_syntax syntax, size_t *total_size, struct error *err);
void pattern_free(struct pattern *pattern);

bool pattern_matches(struct pattern *pattern, const char *bytes, size_t length);

/* Every state, until the next use of @pattern; NULL if there would be more than @most. */
const struct pattern_state *pattern_table(struct pattern *pattern, size_t most, size_t *count);
