// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Events as tables, for code that treats them all alike.
 *
 * A capture can hold types and fields that model/events.h lacks. Such an event is "extended": its
 * `type` is EVENT_EXTENDED plus the type that it extends, or plus EVENT_NONE if all of it is new.
 * The cells of that base type come first, so that EVENT_AS() works. Then comes a cell of
 * COLUMN_NONE, which points to the event's own table, and then the added fields.
 */
#pragma once

#include "base/compiler.h"
#include "format/names.h"
#include "model/events.h"

#define EVENT_EXTENDED 0x8000
#define EVENT_MAX_BUILTIN_COLUMNS 24
#define EVENT_MAX_COLUMNS (EVENT_MAX_BUILTIN_COLUMNS + 1 + 255)

struct column_info {
	const char *name;
	enum column_type type;
	bool private;
};

struct event_info {
	const char *name;
	const struct column_info *columns;
	unsigned column_count;
	u32 text_columns, stack_columns; /* a bit for each, of the base type */
	enum state_role role;
	const char *subject;
	unsigned key;
	bool lapses; /* of a type that is not built in: some other type ends its subject */
};

extern const struct event_info event_infos[EVENT_TYPE_COUNT];

/* A set of types, in which EVENT_NONE stands for all that are not built in. */
struct event_types {
	bool has[EVENT_TYPE_COUNT];
};

/* One field of any event. */
union __attribute__((may_alias)) cell {
	u64 number;
	void *name;
	const struct event_info *info;
};

/* Room for any event. */
struct any_event {
	struct event head;
	union cell cells[EVENT_MAX_COLUMNS];
};

static inline union cell *event_cells(const struct event *event)
{
	return (union cell *)(event + 1);
}

static inline enum event_type event_base(const struct event *event)
{
	return (enum event_type)(event->type & ~EVENT_EXTENDED);
}

static inline const struct event_info *event_info(const struct event *event)
{
	const struct event_info *base = &event_infos[event_base(event)];

	return UNLIKELY(event->type & EVENT_EXTENDED) ? event_cells(event)[base->column_count].info
						      : base;
}

static inline size_t event_info_size(const struct event_info *info)
{
	return sizeof(struct event) + info->column_count * sizeof(union cell);
}

static inline size_t event_size(const struct event *event)
{
	return event_info_size(event_info(event));
}

static inline bool column_holds_names(const struct column_info *column)
{
	return column->type == COLUMN_TEXT || column->type == COLUMN_STACK;
}

/* The index of the column called @name, if it has that type; or -1. */
int event_column_find(const struct event_info *info, const char *name, enum column_type type);

/* The cell `elapsed_ns` of an event that tells of something that began earlier; or NULL. */
union cell *event_elapsed(const struct event *event);

/* Whether such events describe the machine or the recording: state events that nothing ends. */
bool event_describes(const struct event_info *info);

/* For each text and stack of @event. One may be NULL. */
static inline void event_visit_names(const struct event *event, name_visitor *visit, void *context)
{
	const struct event_info *base = &event_infos[event_base(event)], *info = event_info(event);
	const union cell *cells = event_cells(event);

	for (u32 left = base->text_columns | base->stack_columns; left; left &= left - 1)
		visit(cells[__builtin_ctz(left)].name, context);
	for (unsigned i = base->column_count; i < info->column_count; i++)
		if (column_holds_names(&info->columns[i]))
			visit(cells[i].name, context);
}

/* Take or drop a reference to each text and stack of @event. */
void event_hold(const struct event *event);
void event_drop(const struct event *event);

/* A copy on the heap that holds its names. event_free() takes NULL too. */
void *event_copy(const struct event *event);
void event_free(void *event);

/* A pointer to a temporary event: MAKE_EVENT(wakeup, time_ns, cpu, task, .waker = 7). */
#define MAKE_EVENT(name, at_ns, on_cpu, of_task, ...) \
	(&(&(struct event_##name){ .head = { .cpu = (on_cpu), \
					     .type = EVENT_##name, \
					     .task = (of_task), \
					     .time_ns = (at_ns) }, \
				   __VA_ARGS__ }) \
		  ->head)
