// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kinds of span and their fields: the built-in ones, and those that captures declare. Filters,
 * `--by`, columns and exports all derive from it. A NULL schema has only the built-in ones.
 */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vec.h"
#include "model/kinds.h"

/* These only bound the memory that a damaged capture can ask for. */
#define KINDS_MAX 8192
#define FIELDS_MAX 65535
#define KIND_MAX_FIELDS (FIELD_COUNT + 255)

/* Captures can also name sources that are not built in. This one stands for any that is left. */
#define SOURCE_ANY 31

struct field_info {
	enum field id;
	const char *name;
	const char *key; /* in JSON and CSV: "duration_ns" for duration */
	enum value_type type;
	const char *summary;
	bool of_calls; /* a capture has declared it as an argument of the built-in kind `call` */
};

struct kind_info {
	enum kind id;
	const struct schema *schema; /* NULL if it is built in */
	const char *name, *summary;
	enum source_id source;
	const char *source_name;
	u32 properties; /* enum kind_property */
	const struct field_info *const *fields; /* ends with NULL */

	const char *title, *noun; /* "Block I/O", "block requests" */
	/* The rest is optional. */
	const char *unit; /* what a count of them is in, if not "spans" */
	const char *columns; /* the fields that `list` shows in text, with commas */
	const char *description; /* the heading of a last column, which span_describe() fills */
	const char *grouping; /* the fields by which an overview groups it, if not by name */
	const char *weight; /* the field that says how much one of its samples stands for */
	bool expected; /* an overview remarks on its absence */
};

extern const struct field_info builtin_fields[FIELD_COUNT];
extern const struct kind_info builtin_kinds[KIND_COUNT];

#define FIELD_OF(name) (&builtin_fields[FIELD_##name])
#define KIND_OF(name) (&builtin_kinds[KIND_##name])

#define FIELD_COUNTED(...) 1,
#define COMMON_FIELD_COUNT sizeof((char[]){ COMMON_FIELDS(FIELD_COUNTED) })

static inline bool field_is_common(const struct field_info *field)
{
	return field->id < COMMON_FIELD_COUNT ||
	       (field->id < FIELD_COUNT &&
		field->id >= FIELD_COUNT - sizeof((char[]){ LATER_COMMON_FIELDS(FIELD_COUNTED) }));
}

/* @field points to a pointer to each field of @kind in turn, those that @schema adds included. */
#define kind_each_field(schema, kind, field) \
	for (const struct field_info *const *field = kind_fields(schema, kind); *field; field++)

/* All zeros has only what is built in. What is added never moves. */
struct schema {
	VEC(struct declared_kind *) kinds;
	VEC(struct field_info *) fields;
	struct strings sources;
	VEC(const struct field_info *) call_fields; /* empty, or all of them and then NULL */
	struct map kinds_by_name, fields_by_name;
	bool borrowed; /* see schema_borrow() */
	bool outgrown; /* it is borrowed, and a declaration would have added to it */
};

/* A view of @schema for another thread, which can add nothing. Until it is dropped, nor may the
 * owner. */
static inline struct schema schema_borrow(const struct schema *schema)
{
	struct schema view = *schema;

	view.borrowed = true;
	return view;
}

size_t schema_kind_count(const struct schema *schema);
size_t schema_field_count(const struct schema *schema);
size_t schema_source_count(const struct schema *schema);

const struct kind_info *schema_kind(const struct schema *schema, size_t id);
const struct field_info *schema_field(const struct schema *schema, size_t id);
const char *schema_source_name(const struct schema *schema, size_t id);

/* NULL if there is none of that name. */
const struct kind_info *schema_find_kind(const struct schema *schema, const char *name);

const struct field_info *const *kind_fields(const struct schema *schema,
					    const struct kind_info *kind);
bool kind_has(const struct kind_info *kind, const struct field_info *field);

/* The field of @kind that has this name or key, or NULL. */
const struct field_info *kind_find_field(const struct schema *schema, const struct kind_info *kind,
					 const char *name);

/* The first built-in kind that has one of @properties. */
const struct kind_info *kind_with(u32 properties);

/* The source of that name, which is added if need be. SOURCE_ANY for "any", and if none can be. */
enum source_id schema_declare_source(struct schema *schema, const char *name);

struct kind_declaration {
	const char *name, *source, *summary, *columns, *weight; /* all but the name may be NULL */
	u32 properties;
};

/*
 * These return what was added, or the same from an earlier declaration. They return NULL for a
 * name that is taken or malformed, and past the limits. A field with the name and type of a
 * built-in one is that one. Of the built-in kinds, only `call` takes fields: its arguments.
 */
const struct kind_info *schema_declare_kind(struct schema *schema,
					    const struct kind_declaration *declaration);
const struct field_info *schema_declare_field(struct schema *schema, const struct kind_info *kind,
					      const char *name, enum value_type type,
					      const char *summary);

void schema_release(struct schema *schema);
