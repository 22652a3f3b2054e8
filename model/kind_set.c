// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kind_set.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/options.h"
#include "base/suggest.h"

#define WORDS (KINDS_MAX / 64)

void kinds_add(struct kinds *kinds, const struct kind_info *kind)
{
	kinds->schema = kinds->schema ?: kind->schema;
	kinds->bits[kind->id / 64] |= 1ULL << kind->id % 64;
}

struct kinds kinds_of(const struct kind_info *kind)
{
	struct kinds kinds = { 0 };

	kinds_add(&kinds, kind);
	return kinds;
}

struct kinds kinds_all(const struct schema *schema)
{
	struct kinds kinds = { .schema = schema, .all = true };

	for (size_t id = 0; id < schema_kind_count(schema); id++)
		kinds_add(&kinds, schema_kind(schema, id));
	return kinds;
}

struct kinds kinds_usual(const struct schema *schema)
{
	struct kinds kinds = kinds_without(kinds_all(schema), PROPERTY_DERIVED);

	kinds.all = true;
	return kinds;
}

struct kinds kinds_with(u32 properties)
{
	return kinds_select(kinds_all(NULL), properties);
}

struct kinds sources_kinds(u32 sources)
{
	struct kinds kinds = { 0 };

	for (size_t id = 0; id < KIND_COUNT; id++)
		if (sources >> builtin_kinds[id].source & 1)
			kinds_add(&kinds, &builtin_kinds[id]);
	return kinds;
}

struct kinds kinds_select(struct kinds kinds, u32 properties)
{
	struct kinds chosen = { kinds.schema };

	kinds_each(&kinds, kind)
		if (kind->properties & properties)
			kinds_add(&chosen, kind);
	return chosen;
}

struct kinds kinds_without(struct kinds kinds, u32 properties)
{
	return kinds_difference(kinds, kinds_select(kinds, properties));
}

struct kinds kinds_having(struct kinds kinds, const struct field_info *field)
{
	struct kinds chosen = { kinds.schema };

	kinds_each(&kinds, kind)
		if (kind_has(kind, field))
			kinds_add(&chosen, kind);
	return chosen;
}

struct kinds kinds_union(struct kinds a, struct kinds b)
{
	a.schema = a.schema ?: b.schema;
	a.all |= b.all;
	for (size_t i = 0; i < WORDS; i++)
		a.bits[i] |= b.bits[i];
	return a;
}

struct kinds kinds_intersection(struct kinds a, struct kinds b)
{
	return kinds_difference(a, kinds_difference(a, b));
}

struct kinds kinds_difference(struct kinds a, struct kinds b)
{
	a.all = false;
	for (size_t i = 0; i < WORDS; i++)
		a.bits[i] &= ~b.bits[i];
	return a;
}

size_t kinds_count(struct kinds kinds)
{
	size_t count = 0;

	for (size_t i = 0; i * 64 < schema_kind_count(kinds.schema); i++)
		count += (size_t)__builtin_popcountll(kinds.bits[i]);
	return count;
}

const struct kind_info *kinds_next(const struct kinds *kinds, size_t from)
{
	for (size_t id = from; id < schema_kind_count(kinds->schema); id++)
		if (kinds->bits[id / 64] >> id % 64 & 1)
			return schema_kind(kinds->schema, id);
	return NULL;
}

const struct kind_info *kinds_only(struct kinds kinds)
{
	return kinds_count(kinds) == 1 ? kinds_next(&kinds, 0) : NULL;
}

bool kinds_any(struct kinds kinds, u32 properties)
{
	return kinds_count(kinds_select(kinds, properties));
}

bool kinds_are(struct kinds kinds, u32 properties)
{
	return kinds_count(kinds) && !kinds_count(kinds_without(kinds, properties));
}

struct kind_names kinds_format(struct kinds kinds)
{
	struct kind_names out = { "" };
	size_t used = 0;

	kinds_each(&kinds, kind) {
		bool fits = used + strlen(kind->name) + sizeof(",,...") <= sizeof(out.text);

		used += (size_t)snprintf(out.text + used, sizeof(out.text) - used, "%s%s",
					 used ? "," : "", fits ? kind->name : "...");
		if (!fits)
			break;
	}
	return out;
}

static bool name_parse(const struct schema *schema, const char *name, struct kinds *kinds,
		       struct error *err)
{
	const struct kinds all = kinds_all(schema);
	struct suggestions near = { .wanted = name };
	struct kinds named = { schema }, of_source = { schema };

	kinds_each(&all, kind) {
		if (!fnmatch(name, kind->name, 0))
			kinds_add(&named, kind);
		if (!strcmp(name, kind->source_name))
			kinds_add(&of_source, kind);
	}
	if (strpbrk(name, "*?["))
		named = kinds_without(named, PROPERTY_DERIVED);
	if (!strcmp(name, "all"))
		named = kinds_usual(schema);
	*kinds = kinds_union(*kinds, named);
	if (kinds_count(named))
		return true;
	kinds_each(&all, kind)
		suggest_consider(&near, kind->name);
	error_set(err, ERR_USAGE, "there is no kind '%s'", name);
	if (kinds_count(of_source))
		error_append(err, "; that source gives -k %s", kinds_format(of_source).text);
	else if (!suggest_append(&near, err))
		error_append(err, "; the kinds are %s", kinds_format(all).text);
	return false;
}

bool kinds_parse(const struct schema *schema, const char *list, struct kinds *kinds,
		 struct error *err)
{
	AUTO_LIST struct strings names = list_split(list);

	vec_each(&names, name)
		if (!name_parse(schema, *name, kinds, err))
			return false;
	return names.count || fail(err, ERR_USAGE, "the list is empty");
}
