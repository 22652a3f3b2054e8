// SPDX-License-Identifier: GPL-2.0-or-later
/* The container of a perf.data: what it says about itself, and its records in order of time. */
#pragma once

#include <linux/perf_event.h>
#include <traceevent/event-parse.h>

#include "analyze/import/import.h"

/* The records that the tool adds to the kernel's. */
enum perf_tool_record {
	RECORD_ATTRIBUTES = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,

	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_2 = 83,
};

struct perf_event {
	struct perf_event_attr attributes;
	char *name; /* may be NULL */
	const struct event_info *kind; /* for the converter */
};

/* All zeros to start. The texts may be NULL. */
struct perf_file {
	VEC(struct perf_event *) events;
	struct map events_by_id;
	struct map build_ids; /* in hexadecimal, by a hash of the path */
	char *host, *release, *arch;
	struct tep_handle *tep;
	bool has_date;
	u64 date_ns, date_clock_ns; /* one moment, as Unix time and on the records' clock */
	struct timed_records records;
	struct cursor unpacked; /* a mapping of what was compressed */
};

bool is_perf_file(struct cursor start);
bool perf_file_open(struct perf_file *file, struct import *import, struct error *err);
void perf_file_release(struct perf_file *file);

/* @bytes up to their first NUL, for the caller to free. */
char *string_copy(struct cursor bytes);

#define BUILD_ID_ROOM_BYTES 20

/* For the caller to free. NULL if there are no bytes. */
char *build_id_format(struct cursor bytes);

static inline u32 cursor_u32(struct cursor *cursor)
{
	return (u32)cursor_fixed(cursor, sizeof(u32));
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	return cursor_fixed(cursor, sizeof(u64));
}
