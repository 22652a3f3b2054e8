// SPDX-License-Identifier: GPL-2.0-or-later
/* The filters that a report applies unless it is told otherwise. It names what each left out. */
#pragma once

#include "replay/spans/span.h"

enum default_filter {
	DEFAULT_BURSTS,
	DEFAULT_TOP_LAYER,
	DEFAULT_IDLE,
	DEFAULT_LOCKLESS,
	DEFAULT_FILTER_COUNT,
};

struct default_filter_info {
	const char *name; /* in JSON, the key of its total */
	const char *keeps; /* in words, or as an expression */
	const char *lifted_by; /* the option */
	u32 properties; /* of the kinds that it is about */
	struct field_set fields; /* those that it reads */
};

extern const struct default_filter_info default_filters[DEFAULT_FILTER_COUNT];

/* The sentence about what @filter left out. The caller frees it. */
char *default_filter_describe(enum default_filter filter, const struct total *left_out);
