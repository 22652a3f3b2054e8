// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a capture as one stream of events, in order of time, past any damage. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "format/event_types.h"

struct scan_position;

struct reader_options {
	struct names *names; /* the pool of the events' texts and stacks */
	/*
	 * Skip the segments that end at or before this time from the capture's start, where the
	 * file can seek. They are still checked for damage. UINT64_MAX reads the last segment
	 * alone.
	 */
	u64 skip_before_ns;
	/* Optional, in its place: where a segment starts. What comes before is not looked at. */
	const struct scan_position *start;
	/* How many decode ahead; 0 decodes on the caller's. The events are the same. */
	unsigned threads;
	/*
	 * With `skip_before_ns`, skip less, so that the entry of every measured call that is open
	 * there is read. Only the outermost calls are carried.
	 */
	bool whole_calls;
	/* Optional, and outlives the reader. A chunk that has none of these types may come empty.
	 */
	const struct event_types *wanted;
	/*
	 * Optional, for a pipe: bytes that were taken from it earlier, which are read first. A
	 * reader that @peeks leaves them there and adds all that it reads, so that the next starts
	 * afresh.
	 */
	struct buffer *unread;
	bool peeks;
	/* Optional: sees each stack as a segment defines it, even in such a chunk. */
	void (*defined)(void *context, struct stack *stack);
	void *context;
};

enum batch_type {
	BATCH_EVENTS,
	/*
	 * The state when a segment began (see model/event.h), with the original times. It comes
	 * only where the stream does not already hold it: in the first segment read, and the first
	 * after a gap. In that case some of it may repeat events that were delivered.
	 */
	BATCH_CARRIED,
	BATCH_GAP, /* chunks are missing here: any events from from_ns to to_ns are unknown */
	BATCH_END,
};

/* Valid, with its names, until the next reader_next(). Hold what must last longer. */
struct batch {
	enum batch_type type;
	struct event *const *events;
	size_t count;
	u64 from_ns, to_ns; /* to_ns is the watermark: no later event is earlier */
};

/* The counts grow as reading goes on, and are final at BATCH_END. */
struct reader_status {
	u64 capture_id;
	u64 start_ns, end_ns; /* of the capture; the end is the last watermark so far */
	u64 bytes, chunks, segments;
	u64 events; /* in the good chunks, skipped segments included; carried ones are not counted
		     */
	u64 damaged_chunks; /* missing, corrupt or out of sequence; at least 1 for any damage */
	bool ended; /* the end chunk was read: without it, the file is cut or still growing */
	bool followed; /* another capture comes after it in the file */
	unsigned version;
};

struct reader;

/*
 * Reads from @fd, which may be a pipe and stays the caller's. Fails, with the cause and the cure,
 * for what is not a capture, is too new, or has not one whole chunk (ERR_DAMAGED). The messages
 * follow the file's name and a colon.
 */
struct reader *reader_open(int fd, const struct reader_options *options, struct error *err);
void reader_free(struct reader *reader);

/* Fails only on a read error or a required feature that is unknown. Damage is a BATCH_GAP. */
bool reader_next(struct reader *reader, struct batch *batch, struct error *err);

/* Makes the next batch BATCH_END. The rest of the file is checked for damage, not decoded. */
bool reader_skip_rest(struct reader *reader, struct error *err);

/* Changes `wanted` for the chunks that have not been decoded yet. */
void reader_want(struct reader *reader, const struct event_types *wanted);
/* After BATCH_END, if the capture is `followed`: leaves the file at the next, for a new reader. */
bool reader_leave(struct reader *reader, struct error *err);

/* How many events were of types that are not built in, and that @is_known does not accept. */
u64 reader_unknown_events(struct reader *reader,
			  bool (*is_known)(const void *context, const char *type),
			  const void *context);

const struct reader_status *reader_status(const struct reader *reader);

/* A text whose definition was lost reads as this, and so does a lost stack's only frame. */
#define LOST_NAME "[lost]"
