// SPDX-License-Identifier: GPL-2.0-or-later
/* A span that is only a table of values, and a source of seeded random choices. */
#pragma once

#include "base/map.h"
#include "filters/filter.h"
#include "tests/harness/unit.h"

#define EVERY_KIND (kinds_all(NULL))

struct plain_span {
	u64 has_number;
	s64 numbers[FIELD_COUNT];
	const char *texts[FIELD_COUNT];
	const char *frames[4]; /* of `stack` */
};

/* As -k takes them. */
struct kinds kinds_named(const char *list);

struct filter *filter_from(const char *text, struct kinds kinds, struct error *err);
bool plain_span_matches(struct filter *filter, const struct plain_span *span);

static inline u64 random_below(u64 *seed, u64 limit)
{
	*seed += 0x9e3779b97f4a7c15ULL;
	return hash_mix(hash_mix(0, *seed), 0) % limit;
}

#define RANDOM_OF(seed, array) ((array)[random_below(seed, ARRAY_SIZE(array))])
