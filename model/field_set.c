// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/field_set.h"

#include <string.h>

#include "base/options.h"
#include "base/suggest.h"

struct field_set field_set_with(struct field_set set, const struct field_info *field)
{
	if (field && field->id < FIELD_COUNT)
		set.has[field->id] = true;
	return set;
}

struct field_set field_set_union(struct field_set a, struct field_set b)
{
	for (size_t id = 0; id < FIELD_COUNT; id++)
		a.has[id] |= b.has[id];
	return a;
}

bool field_sets_meet(struct field_set a, struct field_set b)
{
	for (size_t id = 0; id < FIELD_COUNT; id++)
		if (a.has[id] && b.has[id])
			return true;
	return false;
}

struct field_set kinds_field_set(struct kinds kinds)
{
	struct field_set set = { 0 };

	kinds_each(&kinds, kind)
		kind_each_field(kinds.schema, kind, field)
			set = field_set_with(set, *field);
	return set;
}

bool field_list_has(const struct field_list *list, const struct field_info *field)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->items[i] == field)
			return true;
	return false;
}

void field_list_add(struct field_list *list, const struct field_info *field)
{
	if (!field_list_has(list, field))
		list->items[list->count++] = field;
}

struct field_set field_list_set(const struct field_list *list)
{
	struct field_set set = { 0 };

	for (unsigned i = 0; i < list->count; i++)
		set = field_set_with(set, list->items[i]);
	return set;
}

struct field_list kind_field_list(const struct kind_info *kind, const char *names)
{
	AUTO_LIST struct strings words = list_split(names);
	struct field_list list = { 0 };

	vec_each(&words, name) {
		const struct field_info *field = kind_find_field(NULL, kind, *name);

		if (field && list.count < FIELD_LIST_MAX_NAMED)
			field_list_add(&list, field);
	}
	return list;
}

struct fields kinds_fields(struct kinds kinds)
{
	const size_t count = schema_field_count(kinds.schema);
	AUTO_FREE bool *has = xcalloc(count, sizeof(bool));
	struct fields fields = { 0 };

	kinds_each(&kinds, kind)
		kind_each_field(kinds.schema, kind, field)
			has[(*field)->id] = true;
	for (size_t id = 0; id < count; id++)
		if (has[id])
			vec_push(&fields, schema_field(kinds.schema, id));
	return fields;
}

const struct field_info *field_find(struct kinds kinds, const char *name, bool *ambiguous)
{
	const struct field_info *found = NULL;

	*ambiguous = false;
	kinds_each(&kinds, kind) {
		const struct field_info *field = kind_find_field(kinds.schema, kind, name);

		*ambiguous |= found && field && field != found;
		found = found ?: field;
	}
	for (size_t id = 0; !found && id < schema_kind_count(kinds.schema); id++)
		found = kind_find_field(kinds.schema, schema_kind(kinds.schema, id), name);
	return found;
}

static bool unknown_fail(const struct schema *schema, const char *name, struct error *err)
{
	struct suggestions near = { .wanted = name };

	for (size_t id = 0; id < schema_field_count(schema); id++)
		suggest_consider(&near, schema_field(schema, id)->name);
	error_set(err, ERR_USAGE, "there is no field '%s'", name);
	if (!suggest_append(&near, err))
		error_append(err, "; `kanalyze fields` lists them");
	return false;
}

bool field_parse(struct kinds kinds, const char *name, const struct field_info **out,
		 struct error *err)
{
	bool ambiguous;

	*out = field_find(kinds, name, &ambiguous);
	if (!*out)
		return unknown_fail(kinds.schema, name, err);
	if (ambiguous)
		return fail(err, ERR_USAGE, AMBIGUOUS_FIELD, name);
	return !kinds_count(kinds) || kinds_count(kinds_having(kinds, *out)) ||
	       fail(err, ERR_USAGE, "%s spans have no field '%s'; it belongs to -k %s",
		    kinds_format(kinds).text, (*out)->name,
		    kinds_format(kinds_having(kinds_all(kinds.schema), *out)).text);
}

static bool names_parse(struct kinds kinds, const char *list, struct field_list *out,
			struct error *err)
{
	AUTO_LIST struct strings names = list_split(list);
	const struct field_info *field;

	vec_each(&names, name) {
		if (!field_parse(kinds, *name, &field, err))
			return false;
		if (out->count == FIELD_LIST_MAX_NAMED)
			return fail(err, ERR_USAGE, "name at most %d fields", FIELD_LIST_MAX_NAMED);
		field_list_add(out, field);
	}
	return names.count || fail(err, ERR_USAGE, "the list is empty");
}

bool field_list_parse(struct kinds kinds, const struct strings *lists, struct field_list *out,
		      struct error *err)
{
	vec_each(lists, list)
		if (!names_parse(kinds, *list, out, err))
			return false;
	return true;
}
