// SPDX-License-Identifier: GPL-2.0-or-later
/* What changes when a capture goes on from the middle of another. */
#pragma once

#include "base/vec.h"
#include "format/event_types.h"

/*
 * The fact `wall_clock_ns` holds for the start. For that fact, this returns a new reference to its
 * value in a capture that starts @later_ns later; for any other event, NULL.
 */
struct text *wall_clock_moved(const struct event *event, u64 later_ns);

struct loss_total {
	struct text *source;
	u64 cause, total;
};

/* All zeros is a capture that has lost nothing yet. */
struct loss_totals {
	VEC_MEMBERS(struct loss_total);
};

/* The running total for the source and cause of @loss, valid until the next call. */
u64 *loss_total_of(struct loss_totals *totals, const struct event_loss *loss);
void loss_totals_release(struct loss_totals *totals);
