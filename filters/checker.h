// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared by the parts of the checker: conditions, tests of numbers, and tests of text. */
#pragma once

#include "filters/tree.h"

struct checker {
	struct kinds kinds;
	size_t pattern_size; /* of all patterns so far */
	struct error *err;
};

/* Makes the word @node a field, if it names one. */
bool field_bind(const struct checker *checker, struct node *node);

/* Fails if none of the chosen kinds has the field @node. */
bool field_kinds_check(struct checker *checker, const struct node *node);

/* Fails, with suggestions, for a word that had to be a field or a constant. */
bool word_refuse(struct checker *checker, const struct node *node);

static inline bool node_has_type(const struct node *node, enum value_type type)
{
	return node->is_field && node->field->type == type;
}

/* Each takes a comparison, whose subject field_bind() has seen. */
bool number_test_check(struct checker *checker, struct node *test);
bool text_test_check(struct checker *checker, struct node *test);
