// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits that would top a summary and say nothing, and so are totalled on a line of their own. */
#pragma once

#include "replay/spans/span.h"

struct analysis;

struct apart_total {
	u64 count, total_ns;
};

/* All zeros sets nothing apart. */
struct apart {
	bool idle, lockless;
	struct apart_total idle_total, lockless_total; /* of the last pass */
};

/* For a command that summarizes; after the filters are attached. */
void apart_choose(struct analysis *analysis);

/* The fields that apart_takes() reads. */
u64 apart_fields(const struct apart *apart);

/* Whether the offcpu span @wait is set apart, and so counted here. */
bool apart_takes(struct apart *apart, const struct span *wait);

/* Appends the lines, which the caller frees. */
void apart_describe(const struct apart *apart, struct strings *notes);
