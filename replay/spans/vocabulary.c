// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/vocabulary.h"

struct text *vocabulary_word(struct vocabulary *vocabulary, const char *word)
{
	struct text *text = map_get(&vocabulary->words, (uintptr_t)word);

	if (!text && word) {
		text = text_from(&vocabulary->pool, word);
		map_add(&vocabulary->words, (uintptr_t)word, text);
	}
	return text;
}

void *vocabulary_keep(struct vocabulary *vocabulary, void *name)
{
	vec_push(&vocabulary->scratch, name);
	return name;
}

void vocabulary_release(struct vocabulary *vocabulary)
{
	vocabulary_sweep(vocabulary);
	vec_release(&vocabulary->scratch);
	map_each(&vocabulary->words, slot)
		name_drop(slot->value);
	map_release(&vocabulary->words);
	names_release(&vocabulary->pool);
	schema_release(&vocabulary->schema);
}
