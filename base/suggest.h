// SPDX-License-Identifier: GPL-2.0-or-later
/* Near matches for a name that was not found. */
#pragma once

#include "base/error.h"

#define SUGGEST_MAX 4

/* Start with { .wanted = name }. Candidates must outlive it. */
struct suggestions {
	const char *wanted;
	size_t count;
	struct suggestion {
		const char *name;
		size_t distance;
	} best[SUGGEST_MAX];
};

void suggest_consider(struct suggestions *suggestions, const char *candidate);

/* Appends "; did you mean a, b or c?" to @err, and returns whether there was any. */
bool suggest_append(const struct suggestions *suggestions, struct error *err);
