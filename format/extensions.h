// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of a capture's extended events (see event_types.h). Any thread may ask for one. */
#pragma once

#include <pthread.h>

#include "base/cursor.h"
#include "base/map.h"
#include "format/event_types.h"

struct extension {
	struct event_info info;
	enum event_type base;
	u64 events; /* how many were delivered; only the reader's own thread counts them */
	struct cursor description; /* the bytes by which it is recognized */
	struct column_info columns[];
};

/* Start with { .lock = PTHREAD_MUTEX_INITIALIZER }. */
struct extensions {
	pthread_mutex_t lock;
	struct map known;
	size_t size_bytes;
};

/* A type's record in a chunk, as spec/capture-format.md has it. */
struct type_record {
	struct cursor name;
	u64 field_count;
	struct cursor fields; /* and whatever follows them */
};

bool cursor_spells(struct cursor bytes, const char *name);

/* The built-in type of that name, or EVENT_NONE. */
enum event_type type_record_base(const struct type_record *record);
/* Whether it has anything that @base lacks. */
bool type_record_extends(const struct type_record *record, enum event_type base);

/* The same pointer for equal records. NULL once a capture has described absurdly many. */
struct extension *extensions_intern(struct extensions *extensions, const struct type_record *record,
				    enum event_type base);
void extensions_release(struct extensions *extensions);
