// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns another tool's recording into a capture. A reader goes through the recording twice. The
 * first time is a survey, which finds all that a capture must say before its first event.
 */
#pragma once

#include <inttypes.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "format/event_types.h"
#include "format/names.h"
#include "format/writer.h"
#include "model/sources.h"

struct import_file {
	const char *path;
	int fd;
	struct cursor bytes; /* all of it */
};

struct import_files {
	VEC_MEMBERS(struct import_file);
};

/* Start with all zeros but for the first two. */
struct import {
	struct import_files files;
	const char *kallsyms_path; /* may be NULL */

	struct names names;
	u64 first_ns, now_ns; /* on the recording's clock */
	u16 cpu;
	u32 cpu_count; /* or 0 */
	bool is_whole_machine, is_damaged;
	u64 event_count;
	struct buffer notes; /* a line each */

	/* Private. */
	struct writer *writer;
	bool has_begun;
	u64 lost;
	VEC(struct event *) preamble;
	struct buffer caveats[SOURCE_COUNT];
	bool has_source[SOURCE_COUNT];
	struct map left_out;
};

struct import_format {
	const char *name;
	bool (*recognizes)(struct cursor start);
	size_t reader_bytes; /* of its own state, which starts as zeros */
	bool (*open)(void *reader, struct import *import, struct error *err);
	/* It ends each time by forgetting the threads and whatever is in flight. */
	void (*read)(void *reader, struct import *import);
	void (*release)(void *reader);
};

extern const struct import_format perf_format, trace_dat_format, blktrace_format;

bool import_run(struct import *import, struct writer_sink sink, struct error *err);
void import_release(struct import *import);

static inline bool import_is_survey(const struct import *import)
{
	return !import->writer;
}

/* Sets the time and the CPU of the next events. Time never goes back. */
void import_reach(struct import *import, u64 time_ns, u32 cpu);

/* Fills in the time and the CPU of @event, which stays the caller's. */
void import_add(struct import *import, enum source_id source, struct event *event);
#define IMPORT_ADD(import, source, name, task, ...) \
	import_add(import, SOURCE_##source, MAKE_EVENT(name, 0, 0, task, __VA_ARGS__))

/* These hold from the capture's start, and do nothing after the survey. */
void import_declare(struct import *import, const struct event *event);
#define IMPORT_DECLARE(import, name, ...) \
	import_declare(import, MAKE_EVENT(name, 0, CPU_NONE, 0, __VA_ARGS__))
void import_fact(struct import *import, const char *key, const char *value, bool is_private);

/* A sentence on what @source cannot tell, which reports will show. It may be repeated. */
void import_caveat(struct import *import, enum source_id source, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* A sentence for whoever runs the import. */
void import_note(struct import *import, const char *format, ...) PRINTF_LIKE(2, 3);

/* Counts a record that is not converted. @what is in the plural. */
void import_leave_out(struct import *import, const char *what);

/* The tool itself lost @count events just before now. */
void import_lose(struct import *import, u64 count);

/* The recording is not whole, and @why. */
void import_damage(struct import *import, const char *path, const char *why);

/* The records of a file that is not in order of time. */
struct timed_record {
	u64 time_ns;
	size_t rank;
	struct cursor bytes;
};

struct timed_records {
	VEC_MEMBERS(struct timed_record);
};

static inline void timed_records_add(struct timed_records *records, u64 time_ns,
				     struct cursor bytes)
{
	vec_push(records, (struct timed_record){ time_ns, records->count, bytes });
}

void timed_records_sort(struct timed_records *records);
