// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of one run of the analyzer, which all its captures share. */
#pragma once

#include "base/vec.h"
#include "format/names.h"
#include "model/schema.h"

struct vocabulary {
	struct schema schema;
	struct names pool;
	struct map words; /* a constant's address -> its text */
	VEC(void *) scratch;
};

/* The text of @word, a string that never moves or changes. It lives as long as @vocabulary. */
struct text *vocabulary_word(struct vocabulary *vocabulary, const char *word);

/* Takes over a reference to @name, until the next vocabulary_sweep(). Returns @name. */
void *vocabulary_keep(struct vocabulary *vocabulary, void *name);

static inline void vocabulary_sweep(struct vocabulary *vocabulary)
{
	while (vocabulary->scratch.count)
		name_drop(vocabulary->scratch.items[--vocabulary->scratch.count]);
}

void vocabulary_release(struct vocabulary *vocabulary);
