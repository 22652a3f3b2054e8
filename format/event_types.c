// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/event_types.h"

#include "base/alloc.h"

/* Each list ends with an empty row, since an event may have no fields. */
#define COLUMN_ROW(type, name, privacy) { #name, COLUMN_##type, COLUMN_##privacy },
#define COLUMN_TABLE(name, fields, ...) \
	static const struct column_info name##_columns[] = { fields(COLUMN_ROW){ 0 } }; \
	_Static_assert(sizeof(struct event_##name) <= sizeof(struct any_event), "too many fields");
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

static u32 name_columns(const struct event *event)
{
	return event_infos[event->type].text_columns | event_infos[event->type].stack_columns;
}

void event_hold(const struct event *event)
{
	for (u32 left = name_columns(event); left; left &= left - 1)
		name_hold(event_cells(event)[__builtin_ctz(left)].name);
}

void event_drop(const struct event *event)
{
	for (u32 left = name_columns(event); left; left &= left - 1)
		name_drop(event_cells(event)[__builtin_ctz(left)].name);
}

void *event_copy(const struct event *event)
{
	event_hold(event);
	return xmemdup(event, event_size(event->type));
}

void event_free(void *event)
{
	if (event)
		event_drop(event);
	free(event);
}
