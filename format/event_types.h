// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of model/events.h as tables, for code that treats them all alike. */
#pragma once

#include "format/names.h"
#include "model/events.h"

#define EVENT_MAX_COLUMNS 24

struct column_info {
	const char *name;
	enum column_type type;
	bool private;
};

struct event_info {
	const char *name;
	const struct column_info *columns;
	unsigned column_count;
	u32 text_columns, stack_columns; /* a bit for each */
	enum state_role role;
	const char *subject;
	unsigned key;
};

extern const struct event_info event_infos[EVENT_TYPE_COUNT];

/* One field of any event. */
union __attribute__((may_alias)) cell {
	u64 number;
	void *name;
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

static inline size_t event_size(enum event_type type)
{
	return sizeof(struct event) + event_infos[type].column_count * sizeof(union cell);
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
