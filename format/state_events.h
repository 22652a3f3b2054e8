// SPDX-License-Identifier: GPL-2.0-or-later
/* The events that still stand (see model/event.h), for the start of the next segment. */
#pragma once

#include "base/vec.h"
#include "format/event_types.h"

struct standing;

struct standing *standing_new(void);
void standing_free(struct standing *standing);

/* For each event whose role is not STANDING_NO, in order of time. */
void standing_note(struct standing *standing, const struct event *event);

/* The same for one task's @events on @cpu, up to a NULL, of which most replace one another. */
void standing_note_run(struct standing *standing, struct event *const *events, u16 cpu);

struct event_list {
	VEC_MEMBERS(const struct event *);
};

/* In the order in which they came, and valid until the next standing_note(). */
struct event_list standing_list(const struct standing *standing);
