// SPDX-License-Identifier: GPL-2.0-or-later
/* Replaces the texts and stacks of a ring's record with interned names. */
#pragma once

#include "record/naming/kernel_frames.h"
#include "record/naming/known_names.h"

struct naming {
	struct names *names;
	struct userstacks *userstacks;
	struct kernel_frames *kernel;
	struct known_names *known;
	struct buffer scratch;
	struct map waiters; /* for lock_names.c */
	/* Whether an event of @time_ns has waited so long that slow work should be skipped. */
	bool (*is_behind)(void *context, u64 time_ns);
	void *context;
};

void naming_init(struct naming *naming, struct names *names, struct userstacks *userstacks,
		 const struct kallsyms *kallsyms);
void naming_release(struct naming *naming);

/*
 * @event starts a record of @size_bytes, in which @named_cells have borrowed names already.
 * Afterwards it holds a reference to each of its names. Those that recur become known names.
 */
void naming_apply(struct naming *naming, struct event *event, size_t size_bytes, u32 named_cells);

/* Ahead of that, for records that userstacks_prepare() then follows. */
void naming_expect(struct naming *naming, const struct event *event, u32 named_cells);

/* A reference to the text of @bytes, which are in @form: an enum wire_form of a text. */
struct text *naming_text(struct naming *naming, const char *bytes, size_t size_bytes, u8 form);

/* Call it often; see known_names_teach_wanted(). */
void naming_teach_wanted(struct naming *naming);

/* Between two takes from the drain, as known_names_advance() needs. */
void naming_advance(struct naming *naming, u64 watermark_ns);

/* A line for the user, which the caller frees, or NULL. */
char *naming_next_warning(struct naming *naming);
