// SPDX-License-Identifier: GPL-2.0-or-later
/* The packets of a Perfetto trace: descriptions of tracks, and the events on them. */
#pragma once

#include "analyze/export/numbering.h"
#include "base/buffer.h"
#include "replay/spans/span.h"

/* The values are those of TrackEvent.Type. */
enum slice_edge {
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	SLICE_INSTANT = 3,
};

enum word_table {
	WORDS_CATEGORIES,
	WORDS_EVENTS,
	WORDS_KEYS,
	WORDS_VALUES,
	WORD_TABLE_COUNT,
};

/* All zeros but `file` to begin with. Tracks and words go to `file` as soon as they are known. */
struct packets {
	FILE *file;
	struct vocabulary *vocabulary;
	bool started;
	u64 track_count;
	struct numbering words[WORD_TABLE_COUNT];
	struct buffer event, annotation, packet; /* scratch */
};

struct track {
	u64 uuid; /* 0 asks for a new one; any other renames that track */
	u64 parent; /* or 0 */
	const char *name; /* escaped; a thread or a process may have none yet */
	enum {
		TRACK_PLAIN,
		TRACK_PROCESS,
		TRACK_THREAD
	} role;
	u64 pid, tid;
};

struct slice {
	const char *category; /* a constant */
	struct text *name;
	const struct span *span; /* optional: its fields become the arguments, */
	struct field_set implied; /* but for these */
};

/* Returns the uuid. */
u64 packets_describe(struct packets *packets, const struct track *track);

/* Appends an event to @out. SLICE_END needs no @slice. */
void packets_event(struct packets *packets, struct buffer *out, u64 track, u64 time_ns,
		   enum slice_edge edge, const struct slice *slice);

/* Writes @bytes out and empties it. */
void packets_write(struct packets *packets, struct buffer *bytes);

void packets_release(struct packets *packets);
