// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists and sets of fields, and fields by name. Failures are ERR_USAGE, and say what was meant. */
#pragma once

#include "model/kind_set.h"

/* Of the built-in fields: those of a declared kind are always at hand, and need not be asked for.
 */
struct field_set {
	bool has[FIELD_COUNT];
};

/* FIELD_SET(HAS(comm), HAS(pid)) */
#define HAS(name) [FIELD_##name] = true
#define FIELD_SET(...) ((struct field_set){ { __VA_ARGS__ } })

static inline bool field_set_has(const struct field_set *set, const struct field_info *field)
{
	return field->id < FIELD_COUNT && set->has[field->id];
}

/* @field may be NULL. */
struct field_set field_set_with(struct field_set set, const struct field_info *field);
struct field_set field_set_union(struct field_set a, struct field_set b);
bool field_sets_meet(struct field_set a, struct field_set b);

/* Those that any of @kinds has. */
struct field_set kinds_field_set(struct kinds kinds);

/* A user may name this many. A report can add a few. */
#define FIELD_LIST_MAX_NAMED 100
#define FIELD_LIST_MAX (FIELD_LIST_MAX_NAMED + 8)

struct field_list {
	unsigned count;
	const struct field_info *items[FIELD_LIST_MAX];
};

#define FIELD_LIST(...) \
	((struct field_list){ ARRAY_SIZE(((const struct field_info *[]){ __VA_ARGS__ })), \
			      { __VA_ARGS__ } })

bool field_list_has(const struct field_list *list, const struct field_info *field);

/* Adds @field unless it is there. */
void field_list_add(struct field_list *list, const struct field_info *field);

struct field_set field_list_set(const struct field_list *list);

/* Those fields of @kind that @names lists, with commas. */
struct field_list kind_field_list(const struct kind_info *kind, const char *names);

struct fields {
	VEC_MEMBERS(const struct field_info *);
};

/* Each field that any of @kinds has, in the schema's order. Free `items`. */
struct fields kinds_fields(struct kinds kinds);

/*
 * The field with this name or key: that of @kinds if they have one, else any other kind's, else
 * NULL. Declared kinds can differ in its type, and then it is *@ambiguous.
 */
const struct field_info *field_find(struct kinds kinds, const char *name, bool *ambiguous);

#define AMBIGUOUS_FIELD "%s has different types in these kinds; choose fewer with -k"

/* A field that one of @kinds has. No kinds at all stands for every one. */
bool field_parse(struct kinds kinds, const char *name, const struct field_info **out,
		 struct error *err);

/* Adds those of each of @lists, which have commas. */
bool field_list_parse(struct kinds kinds, const struct strings *lists, struct field_list *out,
		      struct error *err);
