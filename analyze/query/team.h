// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays captures, and the slices of large ones, side by side and ahead of the pass. */
#pragma once

#include "analyze/query/visit.h"

struct team;

/* NULL where @pass cannot be shared out, or there is only one thread for it. */
struct team *team_new(struct analysis *analysis, const struct pass *pass);
void team_free(struct team *team);

/*
 * As capture_visit(), and with the same results. Inputs come in order, but any may be left out.
 * Whatever the other threads cannot do is done on this one. @team may be NULL.
 */
bool team_visit(struct team *team, const struct visit_place *place, const struct pass *pass,
		struct capture *capture, struct error *err);

/* Waits for the other threads, so that this one may replay, and add to the schema. */
void team_settle(struct team *team);
