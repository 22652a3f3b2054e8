// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts of what was left out or is in doubt, each for a note that reads "WHAT: 12". */
#pragma once

#include "base/vec.h"
#include "model/event.h"

struct tally {
	const char *what; /* a constant */
	u64 count;
};

struct tallies {
	VEC_MEMBERS(struct tally);
};

static inline void tallies_add(struct tallies *tallies, const char *what, u64 count)
{
	vec_each(tallies, tally)
		if (tally->what == what) {
			tally->count += count;
			return;
		}
	if (count)
		vec_push(tallies, (struct tally){ what, count });
}

static inline void tallies_merge(struct tallies *into, const struct tallies *from)
{
	vec_each(from, tally)
		tallies_add(into, tally->what, tally->count);
}
