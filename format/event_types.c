// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/event_types.h"

#include "base/alloc.h"
#include <string.h>

/* Each list ends with an empty row, since an event may have no fields. */
#define COLUMN_ROW(type, name, privacy) { #name, COLUMN_##type, COLUMN_##privacy },
#define COLUMN_TABLE(name, fields, ...) \
	static const struct column_info name##_columns[] = { fields(COLUMN_ROW){ 0 } }; \
	_Static_assert(ARRAY_SIZE(name##_columns) <= EVENT_MAX_BUILTIN_COLUMNS + 1, \
		       "too many fields");
EVENTS(COLUMN_TABLE)

/* Nests as (first | (second | (...) << 1) << 1), which puts field N at bit N. */
#define OPEN_TEXT(type, name, privacy) (COLUMN_##type == COLUMN_TEXT) | (
#define OPEN_STACK(type, name, privacy) (COLUMN_##type == COLUMN_STACK) | (
#define CLOSE(type, name, privacy) ) << 1

#define EVENT_ROW(name, fields, ...) \
	[EVENT_##name] = { #name, \
			   name##_columns, \
			   ARRAY_SIZE(name##_columns) - 1, \
			   fields(OPEN_TEXT) 0U fields(CLOSE), \
			   fields(OPEN_STACK) 0U fields(CLOSE), \
			   __VA_ARGS__ },
const struct event_info event_infos[EVENT_TYPE_COUNT] = { EVENTS(EVENT_ROW) };

void event_hold(const struct event *event)
{
	event_visit_names(event, name_hold_visit, NULL);
}

void event_drop(const struct event *event)
{
	event_visit_names(event, name_drop_visit, NULL);
}

int event_column_find(const struct event_info *info, const char *name, enum column_type type)
{
	for (unsigned i = 0; i < info->column_count; i++)
		if (info->columns[i].type == type && !strcmp(info->columns[i].name, name))
			return (int)i;
	return -1;
}

union cell *event_elapsed(const struct event *event)
{
	int column = event_column_find(event_info(event), "elapsed_ns", COLUMN_UINT);

	return column < 0 ? NULL : &event_cells(event)[column];
}

bool event_describes(const struct event_info *info)
{
	if (info->role != STATE_SETS || info->key == PER_TASK)
		return false;
	for (const struct event_info *own = event_infos; own < event_infos + EVENT_TYPE_COUNT;
	     own++)
		if (own->role == STATE_ENDS && !strcmp(own->subject, info->subject))
			return false;
	return !info->lapses;
}

void *event_copy(const struct event *event)
{
	event_hold(event);
	return xmemdup(event, event_size(event));
}

void event_free(void *event)
{
	if (event)
		event_drop(event);
	free(event);
}
