// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/schema.h"
#include "model/events.h"

#include <string.h>

#define NAME_MAX_BYTES 128
#define SUMMARY_MAX_BYTES 300
#define COLUMNS_MAX_BYTES 2000

#define FIELD_ROW(name, type, summary) \
	{ FIELD_##name, #name, VALUE_##type == VALUE_TIME ? #name "_ns" : #name, VALUE_##type, \
	  summary },
const struct field_info builtin_fields[FIELD_COUNT] = { FIELDS(FIELD_ROW) };

#define OWN(name) &builtin_fields[FIELD_##name],
#define COMMON(name, type, summary) &builtin_fields[FIELD_##name],
#define KIND_ROW(kind, of_source, what, its_properties, own, ...) \
	{ .id = KIND_##kind, \
	  .name = #kind, \
	  .summary = what, \
	  .source = SOURCE_##of_source, \
	  .source_name = #of_source, \
	  .properties = (its_properties), \
	  .fields = (const struct field_info *const[]){ COMMON_FIELDS( \
		  COMMON) own LATER_COMMON_FIELDS(COMMON) NULL }, \
	  __VA_ARGS__ },
const struct kind_info builtin_kinds[KIND_COUNT] = { KINDS(KIND_ROW) };

struct declared_kind {
	struct kind_info info; /* it owns its name, summary, noun and columns */
	VEC(const struct field_info *) fields;
};

size_t schema_kind_count(const struct schema *schema)
{
	return KIND_COUNT + (schema ? schema->kinds.count : 0);
}

size_t schema_field_count(const struct schema *schema)
{
	return FIELD_COUNT + (schema ? schema->fields.count : 0);
}

size_t schema_source_count(const struct schema *schema)
{
	return SOURCE_COUNT + (schema ? schema->sources.count : 0);
}

const struct kind_info *schema_kind(const struct schema *schema, size_t id)
{
	return id < KIND_COUNT ? &builtin_kinds[id] : &schema->kinds.items[id - KIND_COUNT]->info;
}

const struct field_info *schema_field(const struct schema *schema, size_t id)
{
	return id < FIELD_COUNT ? &builtin_fields[id] : schema->fields.items[id - FIELD_COUNT];
}

const char *schema_source_name(const struct schema *schema, size_t id)
{
	if (id < SOURCE_COUNT)
		return source_name((enum source_id)id);
	return id < schema_source_count(schema) ? schema->sources.items[id - SOURCE_COUNT] : "any";
}

static u64 name_hash(const char *name)
{
	return hash_bytes(name, strlen(name));
}

static bool kind_is_called(const void *kind, const void *name)
{
	return !strcmp(((const struct kind_info *)kind)->name, name);
}

const struct kind_info *schema_find_kind(const struct schema *schema, const char *name)
{
	for (size_t id = 0; id < KIND_COUNT; id++)
		if (kind_is_called(&builtin_kinds[id], name))
			return &builtin_kinds[id];
	return schema ? map_find(&schema->kinds_by_name, name_hash(name), kind_is_called, name)
		      : NULL;
}

const struct field_info *const *kind_fields(const struct schema *schema,
					    const struct kind_info *kind)
{
	return kind == KIND_OF(call) && schema && schema->call_fields.count
		       ? schema->call_fields.items
		       : kind->fields;
}

bool kind_has(const struct kind_info *kind, const struct field_info *field)
{
	kind_each_field(NULL, kind, own)
		if (*own == field)
			return true;
	return kind == KIND_OF(call) && field->of_calls;
}

const struct field_info *kind_find_field(const struct schema *schema, const struct kind_info *kind,
					 const char *name)
{
	kind_each_field(schema, kind, field)
		if (!strcmp(name, (*field)->name) || !strcmp(name, (*field)->key))
			return *field;
	return NULL;
}

const struct kind_info *kind_with(u32 properties)
{
	size_t id = 0;

	while (id + 1 < KIND_COUNT && !(builtin_kinds[id].properties & properties))
		id++;
	return &builtin_kinds[id];
}

/* Such a name needs no escaping as a key, a column or a table. A field's is a word of filters. */
static bool name_is_plain(const char *name, const char *punctuation)
{
	const size_t length = strlen(name);

	for (const char *at = name; *at; at++) {
		bool letter = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z');

		if (!letter && (*at < '0' || *at > '9') && !strchr(punctuation, *at))
			return false;
	}
	return length && length <= NAME_MAX_BYTES;
}

static bool schema_can_grow(struct schema *schema)
{
	schema->outgrown = schema->borrowed;
	return !schema->borrowed;
}

enum source_id schema_declare_source(struct schema *schema, const char *name)
{
	size_t id = 0;

	if (!name || !strcmp(name, "any") || !name_is_plain(name, "_.:-"))
		return SOURCE_ANY;
	while (id < schema_source_count(schema) &&
	       strcmp(name, schema_source_name(schema, id)) != 0)
		id++;
	if (id < schema_source_count(schema) || id == SOURCE_ANY)
		return (enum source_id)id;
	if (!schema_can_grow(schema))
		return SOURCE_ANY;
	vec_push(&schema->sources, xstrdup(name));
	return (enum source_id)id;
}

const struct kind_info *schema_declare_kind(struct schema *schema,
					    const struct kind_declaration *declaration)
{
	const char *name = declaration->name;
	const struct kind_info *known = schema_find_kind(schema, name);
	const u32 properties = declaration->properties & DECLARABLE_PROPERTIES;

	if (known)
		return known->schema ? known : NULL;
	if (!name_is_plain(name, "_.:-") || !strcmp(name, "all") ||
	    schema_kind_count(schema) == KINDS_MAX || !schema_can_grow(schema))
		return NULL;

	struct declared_kind *kind = xcalloc(1, sizeof(*kind));
	const enum source_id source = schema_declare_source(schema, declaration->source);
	const char *columns = declaration->columns;

	for (size_t id = 0; id < FIELD_COUNT; id++)
		if (field_is_common(&builtin_fields[id]))
			vec_push(&kind->fields, &builtin_fields[id]);
	vec_push(&kind->fields, NULL);
	kind->info = (struct kind_info){
		.id = (enum kind)schema_kind_count(schema),
		.schema = schema,
		.name = xstrdup(name),
		.summary = xstrndup(declaration->summary ?: "", SUMMARY_MAX_BYTES),
		.source = source,
		.source_name = schema_source_name(schema, source),
		.properties = properties | (properties & PROPERTY_INSTANT ? 0 : PROPERTY_LATE),
		.fields = kind->fields.items,
		.noun = xasprintf("%s spans", name),
		.columns = columns && *columns ? xstrndup(columns, COLUMNS_MAX_BYTES) : NULL,
		.weight =
			declaration->weight ? xstrndup(declaration->weight, NAME_MAX_BYTES) : NULL,
	};
	kind->info.title = kind->info.name;
	vec_push(&schema->kinds, kind);
	map_add(&schema->kinds_by_name, name_hash(name), kind);
	return &kind->info;
}

static bool field_equals(const void *known, const void *wanted)
{
	const struct field_info *a = known, *b = wanted;

	return a->type == b->type && !strcmp(a->key, b->key);
}

static const struct field_info *field_intern(struct schema *schema, struct field_info wanted)
{
	struct field_info *field =
		map_find(&schema->fields_by_name, name_hash(wanted.key), field_equals, &wanted);

	for (size_t id = 0; id < FIELD_COUNT; id++)
		if (field_equals(&builtin_fields[id], &wanted))
			return &builtin_fields[id];
	if (field || schema_field_count(schema) == FIELDS_MAX)
		return field;
	field = xmalloc(sizeof(*field));
	*field = (struct field_info){ (enum field)schema_field_count(schema), xstrdup(wanted.name),
				      xstrdup(wanted.key), wanted.type,
				      xstrndup(wanted.summary, SUMMARY_MAX_BYTES) };
	vec_push(&schema->fields, field);
	map_add(&schema->fields_by_name, name_hash(field->key), field);
	return field;
}

static const struct field_info *call_field_add(struct schema *schema, struct field_info wanted)
{
	if (strncmp(wanted.name, ARGUMENT_PREFIX, strlen(ARGUMENT_PREFIX)) != 0 ||
	    schema->call_fields.count > KIND_MAX_FIELDS)
		return NULL;
	struct field_info *field = (struct field_info *)field_intern(schema, wanted);

	if (!field)
		return NULL;
	if (schema->call_fields.count)
		schema->call_fields.count--;
	else
		kind_each_field(NULL, KIND_OF(call), own)
			vec_push(&schema->call_fields, *own);
	vec_push(&schema->call_fields, field);
	vec_push(&schema->call_fields, NULL);
	field->of_calls = true;
	return field;
}

const struct field_info *schema_declare_field(struct schema *schema, const struct kind_info *kind,
					      const char *name, enum value_type type,
					      const char *summary)
{
	const size_t length = strlen(name), suffix = strlen("_ns");
	const bool has_suffix =
		type == VALUE_TIME && length > suffix && !strcmp(name + length - suffix, "_ns");
	AUTO_FREE char *stem = xstrndup(name, length - (has_suffix ? suffix : 0));
	AUTO_FREE char *key = xasprintf("%s%s", stem, type == VALUE_TIME ? "_ns" : "");
	const struct field_info wanted = { 0, stem, key, type, summary ?: "" };
	const struct field_info *field =
		kind_find_field(schema, kind, stem) ?: kind_find_field(schema, kind, key);

	if (field)
		return field_equals(field, &wanted) ? field : NULL;
	if (!name_is_plain(name, "_.") || !schema_can_grow(schema))
		return NULL;
	if (!kind->schema)
		return kind == KIND_OF(call) ? call_field_add(schema, wanted) : NULL;
	struct declared_kind *owner = schema->kinds.items[kind->id - KIND_COUNT];

	if (owner->fields.count > KIND_MAX_FIELDS)
		return NULL;
	field = field_intern(schema, wanted);
	if (field) {
		vec_last(&owner->fields) = field;
		vec_push(&owner->fields, NULL);
		owner->info.fields = owner->fields.items;
	}
	return field;
}

void schema_release(struct schema *schema)
{
	if (schema->borrowed)
		return;
	vec_each(&schema->kinds, kind) {
		free((char *)(*kind)->info.name);
		free((char *)(*kind)->info.summary);
		free((char *)(*kind)->info.noun);
		free((char *)(*kind)->info.columns);
		free((char *)(*kind)->info.weight);
		vec_release(&(*kind)->fields);
	}
	vec_each(&schema->fields, field) {
		free((char *)(*field)->name);
		free((char *)(*field)->key);
		free((char *)(*field)->summary);
	}
	vec_each(&schema->sources, source)
		free((char *)*source);
	vec_release(&schema->kinds);
	vec_release(&schema->fields);
	vec_release(&schema->sources);
	vec_release(&schema->call_fields);
	map_release_values(&schema->kinds_by_name);
	map_release_values(&schema->fields_by_name);
}
