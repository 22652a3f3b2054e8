// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/schema.h"

#include "base/options.h"
#include "base/suggest.h"

#define TIME_KEY(name, type, summary) #name "_ns",

const char *field_key(enum field field)
{
	static const char *const time_keys[] = { FIELDS(TIME_KEY) };

	return field_info(field)->type == VALUE_TIME ? time_keys[field] : field_info(field)->name;
}

bool field_parse(const char *name, enum field *out, struct error *err)
{
	struct suggestions near = { .wanted = name };

	for (*out = 0; *out < FIELD_COUNT; (*out)++) {
		if (!strcmp(name, field_info(*out)->name) || !strcmp(name, field_key(*out)))
			return true;
		suggest_consider(&near, field_info(*out)->name);
	}
	error_set(err, ERR_USAGE, "there is no field '%s'", name);
	if (!suggest_append(&near, err))
		error_append(err, "; `kanalyze fields` lists them");
	return false;
}

u64 kinds_fields(u32 kinds)
{
	u64 fields = 0;

	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		if (kinds >> kind & 1)
			fields |= kind_info(kind)->fields;
	return fields;
}

struct kind_names kinds_format(u32 kinds)
{
	struct kind_names out = { "" };
	size_t used = 0;

	for (enum kind kind = 0; kind < KIND_COUNT && used < sizeof(out.text); kind++)
		if (kinds >> kind & 1)
			used += (size_t)snprintf(out.text + used, sizeof(out.text) - used, "%s%s",
						 used ? "," : "", kind_info(kind)->name);
	return out;
}

u32 kinds_having(enum field field)
{
	u32 having = 0;

	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		having |= (u32)(kind_info(kind)->fields >> field & 1) << kind;
	return having;
}

bool field_belongs(enum field field, u32 kinds, struct error *err)
{
	u32 having = kinds_having(field);

	return having & kinds ||
	       fail(err, ERR_USAGE, "%s spans have no field '%s'; it belongs to -k %s",
		    kinds_format(kinds).text, field_info(field)->name, kinds_format(having).text);
}

u64 field_list_set(const struct field_list *list)
{
	u64 set = 0;

	for (unsigned i = 0; i < list->count; i++)
		set |= 1ULL << list->items[i];
	return set;
}

void field_list_add(struct field_list *list, enum field field)
{
	if (!(field_list_set(list) >> field & 1))
		list->items[list->count++] = field;
}

bool field_list_check(const struct field_list *list, u32 kinds, struct error *err)
{
	for (unsigned i = 0; i < list->count; i++)
		if (!field_belongs(list->items[i], kinds, err))
			return false;
	return true;
}

static bool kind_add(const char *name, u32 *kinds, struct error *err)
{
	struct suggestions near = { .wanted = name };
	u32 of_source = 0;

	if (!strcmp(name, "all")) {
		*kinds = ALL_KINDS;
		return true;
	}
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		if (!strcmp(name, kind_info(kind)->name)) {
			*kinds |= 1U << kind;
			return true;
		}
		suggest_consider(&near, kind_info(kind)->name);
		of_source |= (u32)!strcmp(name, source_name(kind_info(kind)->source)) << kind;
	}
	error_set(err, ERR_USAGE, "there is no kind '%s'", name);
	if (of_source)
		error_append(err, "; that source gives -k %s", kinds_format(of_source).text);
	else if (!suggest_append(&near, err))
		error_append(err, "; the kinds are %s", kinds_format(ALL_KINDS).text);
	return false;
}

bool option_kinds(const char *value, void *into, struct error *err)
{
	AUTO_LIST struct strings names = list_split(value);

	vec_each(&names, name)
		if (!kind_add(*name, into, err))
			return false;
	return names.count || fail(err, ERR_USAGE, "the list is empty");
}

bool option_fields(const char *value, void *into, struct error *err)
{
	AUTO_LIST struct strings names = list_split(value);

	vec_each(&names, name) {
		enum field field;

		if (!field_parse(*name, &field, err))
			return false;
		field_list_add(into, field);
	}
	return names.count || fail(err, ERR_USAGE, "the list is empty");
}
