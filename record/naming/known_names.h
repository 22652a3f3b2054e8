// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The names that recur, by the bytes that a ring has for them. The pipeline teaches them, and the
 * threads that drain the rings look them up, so that most events need not pass through it.
 *
 * Only the pipeline's thread counts references. The table changes only between two rounds of
 * draining, and an entry that leaves it goes back to that thread to be freed.
 */
#pragma once

#include "record/naming/userstacks/userstacks.h"

struct known_names;

struct known_names *known_names_new(struct userstacks *userstacks);

/* Once the rings are no longer drained. */
void known_names_free(struct known_names *known);

/* For a struct triage, whose context they are. */
void known_names_round_begin(void *context);
struct name *known_names_find(void *context, const struct event *event, u64 field);

/* The rest is for the pipeline's thread. */

/*
 * As known_names_find(), but by all lessons so far, and by the mappings as they were at the time of
 * @event. Calls come in order of time. The name is not held.
 */
struct name *known_names_recall(struct known_names *known, const struct event *event, u64 field);

/* The @field of @event stands for @name; for a stack with a copy, as long as that fits @trail. */
void known_names_teach(struct known_names *known, const struct event *event, u64 field,
		       struct name *name, const struct trail *trail);

/* The name of an interrupt's own stack does not depend on what lies beyond @address. */
void known_names_teach_interrupt_entry(struct known_names *known, u64 address);

/* Returns a reference to the text of @bytes, which are in @form. */
typedef struct text *text_namer(void *context, const char *bytes, size_t size_bytes, u8 form);

/*
 * Teaches the texts that the draining threads keep missing. A text means the same at any time, so
 * it need not wait until the pipeline, which may be far behind, has come to its event.
 */
void known_names_teach_wanted(struct known_names *known, text_namer *text_name, void *context);

/* Withdraws all that has been taught. */
void known_names_forget(struct known_names *known);

/*
 * Call it between two takes from the drain, once the first one's blocks hold their names. Returns
 * whether a stack or a kernel symbol may be in use.
 */
bool known_names_advance(struct known_names *known);
