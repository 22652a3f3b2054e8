// SPDX-License-Identifier: GPL-2.0-or-later
/* The two sides of a comparison. One pass reads both: each is an operand. */
#pragma once

#include "analyze/query/pass.h"

enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT,
};

struct sides {
	struct analysis *analysis;
	/* Private: a side's captures are laid end to end. */
	const struct capture *current;
	u64 offset_ns;
};

/* The query must name two captures or folders. */
bool sides_init(struct sides *sides, struct analysis *analysis, struct error *err);

/* During a pass. */
static inline enum side side_being_read(const struct sides *sides)
{
	return (enum side)vec_last(&sides->analysis->result.captures)->operand;
}

u64 side_position_ns(struct sides *sides, const struct span *span);

/* Between two passes. */
static inline void sides_rewind(struct sides *sides)
{
	sides->current = NULL;
}

/* After a pass. */
const char *side_label(const struct sides *sides, enum side side);
u64 side_duration_ns(const struct sides *sides, enum side side);

/* The part of that during which spans of @kind could be seen. */
u64 side_exposure_ns(const struct sides *sides, enum side side, const struct kind_info *kind);

/* Of @kinds, those that both recorded. If the user @named them, all must be; and some always. */
bool sides_share_kinds(const struct sides *sides, struct kinds *kinds, bool named,
		       struct error *err);

/* Fills an empty table with the facts and settings that differ: "setting", "before", "after". */
struct table;
void sides_differences(const struct sides *sides, struct table *table);
