// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/extensions.h"

#include <string.h>

#include "base/buffer.h"

#define EXTENSIONS_MAX_BYTES (32U << 20)
#define NAME_MAX_BYTES 255

struct field_record {
	struct cursor name;
	u64 type, flags;
};

bool cursor_spells(struct cursor bytes, const char *name)
{
	return cursor_left(&bytes) == strlen(name) && !memcmp(bytes.at, name, cursor_left(&bytes));
}

enum event_type type_record_base(const struct type_record *record)
{
	for (enum event_type type = EVENT_NONE + 1; type < EVENT_TYPE_COUNT; type++)
		if (cursor_spells(record->name, event_infos[type].name))
			return type;
	return EVENT_NONE;
}

static struct field_record field_read(struct cursor *fields)
{
	struct field_record field = { cursor_sized(fields) };

	field.type = cursor_varint(fields);
	field.flags = cursor_varint(fields);
	return field;
}

static bool name_is_usable(struct cursor name)
{
	return cursor_left(&name) && cursor_left(&name) <= NAME_MAX_BYTES &&
	       !memchr(name.at, 0, cursor_left(&name));
}

/* The values of a field of an unknown type cannot even be told apart, so it is never added. */
static bool field_is_added(const struct field_record *field, const struct event_info *base)
{
	for (unsigned i = 0; i < base->column_count; i++)
		if (field->type == base->columns[i].type &&
		    cursor_spells(field->name, base->columns[i].name))
			return false;
	return field->type >= COLUMN_UINT && field->type <= COLUMN_STACK &&
	       name_is_usable(field->name);
}

bool type_record_extends(const struct type_record *record, enum event_type base)
{
	struct cursor fields = record->fields;

	for (u64 i = 0; base && i < record->field_count; i++) {
		struct field_record field = field_read(&fields);

		if (field_is_added(&field, &event_infos[base]))
			return true;
	}
	return !base && name_is_usable(record->name);
}

/* Copies @name to *@room, with a NUL. */
static const char *name_keep(char **room, struct cursor name)
{
	char *copy = *room;

	*room = (char *)mempcpy(copy, name.at, cursor_left(&name)) + 1;
	return copy;
}

static void role_read(struct event_info *info, struct cursor rest, char **room)
{
	u64 role = cursor_varint(&rest);
	struct cursor subject = cursor_sized(&rest);
	u64 key = cursor_bounded(&rest, PER_CPU + PER_TASK - 1);

	if (rest.failed || !name_is_usable(subject) || KEY_FIELDS(key) >= info->column_count ||
	    (key & PER_TASK && key != PER_TASK) ||
	    (role != STATE_SETS && role != STATE_ENDS && role != STATE_DESCRIBES))
		return;
	info->role = role == STATE_ENDS ? STATE_ENDS : STATE_SETS;
	info->lapses = role == STATE_SETS;
	info->subject = name_keep(room, subject);
	info->key = (unsigned)key;
}

/* One allocation holds the table, its columns, the description and the names. */
static struct extension *extension_new(struct extensions *extensions,
				       const struct type_record *record, enum event_type base,
				       struct cursor description)
{
	size_t columns = event_infos[base].column_count + record->field_count + 2;
	size_t size_bytes = sizeof(struct extension) + columns * (sizeof(struct column_info) + 1) +
			    2 * cursor_left(&description) + 2;

	if (extensions->size_bytes + size_bytes > EXTENSIONS_MAX_BYTES)
		return NULL;
	extensions->size_bytes += size_bytes;

	struct extension *extension = xcalloc(1, size_bytes);
	struct event_info *info = &extension->info;
	char *room = (char *)(extension->columns + columns);
	struct cursor fields = record->fields;

	extension->description =
		cursor_over(name_keep(&room, description), cursor_left(&description));
	extension->base = base;
	*info = event_infos[base];
	for (unsigned i = 0; i < info->column_count; i++)
		extension->columns[i] = info->columns[i];
	info->name = name_keep(&room, record->name);
	info->columns = extension->columns;
	extension->columns[info->column_count++] = (struct column_info){ "", COLUMN_NONE };
	for (u64 i = 0; i < record->field_count; i++) {
		struct field_record field = field_read(&fields);

		if (field_is_added(&field, &event_infos[base]))
			extension->columns[info->column_count++] =
				(struct column_info){ name_keep(&room, field.name),
						      (enum column_type)field.type,
						      field.flags & COLUMN_PRIVATE };
	}
	if (!base)
		role_read(info, fields, &room);
	return extension;
}

static bool is_described_by(const void *extension, const void *description)
{
	const struct cursor *own = &((const struct extension *)extension)->description;

	return cursor_left(own) == cursor_left(description) &&
	       !memcmp(own->at, ((const struct cursor *)description)->at, cursor_left(own));
}

struct extension *extensions_intern(struct extensions *extensions, const struct type_record *record,
				    enum event_type base)
{
	AUTO_BUFFER struct buffer bytes = { 0 };

	buffer_add_sized(&bytes, record->name.at, cursor_left(&record->name));
	buffer_add_varint(&bytes, record->field_count);
	buffer_add(&bytes, record->fields.at, cursor_left(&record->fields));

	const struct cursor description = cursor_over(bytes.items, bytes.count);
	const u64 hash = hash_bytes(bytes.items, bytes.count);

	pthread_mutex_lock(&extensions->lock);
	struct extension *extension =
		map_find(&extensions->known, hash, is_described_by, &description);

	if (!extension && (extension = extension_new(extensions, record, base, description)))
		map_add(&extensions->known, hash, extension);
	pthread_mutex_unlock(&extensions->lock);
	return extension;
}

void extensions_release(struct extensions *extensions)
{
	map_release_values(&extensions->known);
}
