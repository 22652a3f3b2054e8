// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every event. One declaration gives an event its struct, its columns, its entry in the file's
 * schema and its `dump` line:
 *
 *   EVENT(name, FIELDS_MACRO, state)          FIELD(type, name, privacy)
 *
 * Captures know events and fields by name, so both may be added anywhere, but a released name
 * never changes its type or meaning. A field that a capture lacks reads as zero or absent.
 */
#pragma once

#include "model/event.h"
#include "model/events/block.h"
#include "model/events/calls.h"
#include "model/events/counters.h"
#include "model/events/cpu.h"
#include "model/events/files.h"
#include "model/events/interrupts.h"
#include "model/events/locks.h"
#include "model/events/memory.h"
#include "model/events/net.h"
#include "model/events/notes.h"
#include "model/events/sched.h"
#include "model/events/schema.h"
#include "model/events/syscalls.h"
#include "model/events/tasks.h"
#include "model/events/tcp.h"

#define EVENTS(EVENT) \
	EVENTS_NOTES(EVENT) \
	EVENTS_SCHEMA(EVENT) \
	EVENTS_TASKS(EVENT) \
	EVENTS_CPU(EVENT) \
	EVENTS_SCHED(EVENT) \
	EVENTS_LOCKS(EVENT) \
	EVENTS_INTERRUPTS(EVENT) \
	EVENTS_CALLS(EVENT) \
	EVENTS_BLOCK(EVENT) \
	EVENTS_COUNTERS(EVENT) \
	EVENTS_SYSCALLS(EVENT) \
	EVENTS_TCP(EVENT) \
	EVENTS_NET(EVENT) \
	EVENTS_FILES(EVENT) \
	EVENTS_MEMORY(EVENT)

#define NO_FIELDS(FIELD)

/* EVENT_wakeup, and so on. Zero is no event. */
#define EVENT_ENUMERATOR(name, fields, ...) EVENT_##name,
enum event_type {
	EVENT_NONE,
	EVENTS(EVENT_ENUMERATOR) EVENT_TYPE_COUNT
};

/* struct event_wakeup, and so on. */
#define EVENT_MEMBER(type, name, privacy) MEMBER_##type name;
#define EVENT_STRUCT(name, fields, ...) \
	struct event_##name { \
		struct event head; \
		fields(EVENT_MEMBER) \
	};
EVENTS(EVENT_STRUCT)

/* The fields of an event whose type is known to be @name. */
#define EVENT_AS(name, event) ((const struct event_##name *)(event))
