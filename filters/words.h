// SPDX-License-Identifier: GPL-2.0-or-later
/* What a single word or number of a filter can mean. */
#pragma once

#include "base/suggest.h"
#include "filters/source.h"
#include "model/field_set.h"

/* As field_find(). */
const struct field_info *field_find_word(struct kinds kinds, struct source_range word,
					 bool *ambiguous);

/* Choice number @index of a field that holds one of a few words, or NULL. */
const char *field_choice(const struct schema *schema, enum field field, size_t index);

/* true, false, or the name of an errno. */
bool constant_find(struct source_range word, s64 *out);
void constants_suggest(struct suggestions *near);

/* A unit can make a number both: 5m is minutes or MiB, though 5M is only MiB. Without a unit it is
 * `plain`. */
struct number_word {
	bool plain, is_time, is_size;
	s64 value; /* as a plain number or a size */
	s64 value_ns;
};

bool number_read(struct source_range word, struct number_word *out);

/* A word, or what lies between the quotes of a string. */
struct source_range text_content(struct source_range token);
