// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds, in one thread's tables, the names and functions that another thread's replay has made. */
#pragma once

#include "replay/kinds/calls/call.h"
#include "replay/replay.h"

/* Set the first two members. What it returns is borrowed until it is released. */
struct adoption {
	struct replay_tables *into;
	const struct replay_tables *from; /* no thread may be using these */
	struct map names;
};

void adoption_release(struct adoption *adoption);

/* Any of the four types of name, or NULL. */
void *name_adopt(struct adoption *adoption, const void *name);

/* Makes the reference at @slot one to the adopted name. */
#define name_move(adoption, slot) name_assign(slot, name_adopt(adoption, *(slot)))

/* The same for a value that is held, and for a reference to an identity. */
void value_move(struct adoption *adoption, struct value *value);
void identity_move(struct adoption *adoption, struct identity **slot);

/* The same for a key that is held, and for the steps of a tree. */
void step_key_move(struct adoption *adoption, struct step_key *key);
void steps_move(struct adoption *adoption, struct steps *steps);

struct function *function_adopt(struct adoption *adoption, const struct function *function);
const struct live_set *live_set_adopt(struct adoption *adoption, const struct live_set *set);
