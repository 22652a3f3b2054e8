// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/declared.h"

#include <ctype.h>

#include "model/kinds.h"

static void column_add(struct buffer *columns, const char *name, enum column_type type,
		       bool is_private)
{
	buffer_add_sized(columns, name, strlen(name));
	buffer_add_varint(columns, type);
	buffer_add_varint(columns, is_private);
}

static void declaration_tell(struct import *import, const char *name,
			     const struct declaration *declaration)
{
	struct names *names = &import->names;
	AUTO_NAME struct text *kind = text_from(names, name),
			      *source = text_from(names, source_name(SOURCE_events)),
			      *summary = text_from(names, declaration->summary),
			      *columns = text_from(names, declaration->columns),
			      *weight = text_from(names, declaration->weight);

	IMPORT_DECLARE(import, kind, .name = kind, .source = source, .summary = summary,
		       .columns = columns, .weight = weight,
		       .properties = PROPERTY_INSTANT | PROPERTY_STACKLESS);
	vec_each(&declaration->fields, field) {
		AUTO_NAME struct text *field_name = text_from(names, field->name),
				      *about = text_from(names, field->summary);

		IMPORT_DECLARE(import, kind_field, .kind = kind, .name = field_name,
			       .summary = about,
			       .type = field->column == COLUMN_TEXT ? VALUE_TEXT : VALUE_INT);
	}
}

const struct event_info *kind_declare(struct extensions *extensions, struct import *import,
				      const struct declaration *declaration)
{
	AUTO_FREE char *name = xasprintf("%.128s", declaration->name);
	AUTO_BUFFER struct buffer columns = { 0 };

	for (char *at = name; *at; at++)
		*at = isalnum((u8)*at) || strchr(".:-", *at) ? *at : '_';
	for (size_t end = strlen(name);
	     end && name[end - 1] == '_' && strchr(declaration->name, '/');)
		name[--end] = 0;
	column_add(&columns, "stack", COLUMN_STACK, false);
	vec_each(&declaration->fields, field)
		column_add(&columns, field->name, field->column, !declaration->weight);

	const struct type_record record = { cursor_over(name, strlen(name)),
					    1 + declaration->fields.count,
					    cursor_over(columns.items, columns.count) };
	const struct extension *extension =
		*name && type_record_base(&record) == EVENT_NONE
			? extensions_intern(extensions, &record, EVENT_NONE)
			: NULL;

	if (!extension)
		return NULL;
	declaration_tell(import, name, declaration);
	return &extension->info;
}

void declared_event_start(struct any_event *event, const struct event_info *info, u32 task,
			  struct stack *stack)
{
	event->head = (struct event){ .type = EVENT_NONE | EVENT_EXTENDED, .task = task };
	event->cells[0].info = info;
	event->cells[1].name = name_hold(stack);
}
