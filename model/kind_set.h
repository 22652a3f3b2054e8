// SPDX-License-Identifier: GPL-2.0-or-later
/* Sets of kinds. They are values: nothing needs to be freed. */
#pragma once

#include "base/error.h"
#include "model/schema.h"

/* All zeros is empty. */
struct kinds {
	const struct schema *schema; /* may be NULL while it has only built-in kinds */
	bool all; /* it was asked for as "all", so a capture need not have each of them */
	u64 bits[KINDS_MAX / 64];
};

static inline bool kinds_have(const struct kinds *kinds, const struct kind_info *kind)
{
	return kinds->bits[kind->id / 64] >> kind->id % 64 & 1;
}

void kinds_add(struct kinds *kinds, const struct kind_info *kind);
struct kinds kinds_of(const struct kind_info *kind);
struct kinds kinds_all(const struct schema *schema);

/* What a user's `all` stands for: no moment counts again as part of a derived kind. */
struct kinds kinds_usual(const struct schema *schema);

/* The built-in kinds that have one of @properties; and those of a set of sources. */
struct kinds kinds_with(u32 properties);
struct kinds sources_kinds(u32 sources);

/* Those of @kinds that have one of @properties, none of them, or @field. */
struct kinds kinds_select(struct kinds kinds, u32 properties);
struct kinds kinds_without(struct kinds kinds, u32 properties);
struct kinds kinds_having(struct kinds kinds, const struct field_info *field);

struct kinds kinds_union(struct kinds a, struct kinds b);
struct kinds kinds_intersection(struct kinds a, struct kinds b);
struct kinds kinds_difference(struct kinds a, struct kinds b);

size_t kinds_count(struct kinds kinds);

/* The first whose id is at least @from, or NULL. */
const struct kind_info *kinds_next(const struct kinds *kinds, size_t from);

#define kinds_each(kinds, kind) \
	for (const struct kind_info *kind = kinds_next(kinds, 0); kind; \
	     kind = kinds_next(kinds, kind->id + 1))

/* Its one member, or else NULL. */
const struct kind_info *kinds_only(struct kinds kinds);

/* Whether some member has one of @properties; and whether there are members, and each has. */
bool kinds_any(struct kinds kinds, u32 properties);
bool kinds_are(struct kinds kinds, u32 properties);

/* Whether they are instants that, unlike timer samples, stand for no length of time. */
static inline bool kinds_are_marks(struct kinds kinds)
{
	return kinds_are(kinds, PROPERTY_INSTANT) && !kinds_any(kinds, PROPERTY_SAMPLE);
}

static inline bool kinds_several(struct kinds kinds)
{
	return kinds_count(kinds) > 1;
}

struct kind_names {
	char text[256];
};

/* "cpu,offcpu". A long list ends with "...". */
struct kind_names kinds_format(struct kinds kinds);

/* Adds those that @list names: kinds, globs or "all", with commas. Failures are ERR_USAGE. */
bool kinds_parse(const struct schema *schema, const char *list, struct kinds *kinds,
		 struct error *err);
