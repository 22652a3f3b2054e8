// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns events into a capture. spec/capture-format.md describes the result. */
#pragma once

#include "base/error.h"
#include "format/block.h"

/* Receives the file a chunk at a time, in order. */
struct writer_sink {
	/* @opens_segment: what follows needs nothing that came before. */
	bool (*write)(void *context, const void *data, size_t size_bytes, bool opens_segment,
		      struct error *err);
	void *context;
};

/* A sink whose context points to a file descriptor. */
bool writer_sink_fd(void *context, const void *data, size_t size_bytes, bool opens_segment,
		    struct error *err);

struct writer_options {
	struct writer_sink sink;
	u64 start_ns; /* no event is earlier */
	unsigned threads; /* that encode, compress and write; with 0, the caller does */
	u64 max_bytes; /* or 0. The capture ends, whole, in place of a chunk that would pass it */
	/* Zero means the default. Tests use small limits. */
	u64 capture_id;
	u32 chunk_events;
	u64 segment_events, segment_ns;
};

struct writer;

/* A pool's names can serve one writer at a time. */
struct writer *writer_new(const struct writer_options *options);
void writer_free(struct writer *writer);

/*
 * Events come in order of time, and none before the last watermark. The writer takes its own
 * references, and needs an extended event's table until it is freed. After a failure it discards
 * events, and the next flush reports the cause.
 */
void writer_add(struct writer *writer, const struct event *event);

/*
 * Takes over @block and its references. It comes in its turn as its first event would, and its
 * later events fall in among what follows, by their places. Those past the end are left out.
 */
void writer_add_block(struct writer *writer, struct event_block *block);

/* For writer_add(), from now on. It matters only beside blocks. */
void writer_set_position(struct writer *writer, u64 position);

/* Makes @event hold from before the capture's start, as a carried event. Before any add. */
void writer_carry(struct writer *writer, const struct event *event);
/* The same for an event that is no state event, which only the first segment then carries. */
void writer_carry_once(struct writer *writer, const struct event *event);

/* Closes the chunk, with the promise that no later event is earlier than @watermark_ns. */
bool writer_flush(struct writer *writer, u64 watermark_ns, struct error *err);

/* Flushes, writes the end chunk and waits until the sink has it all. */
bool writer_finish(struct writer *writer, u64 end_ns, struct error *err);

/*
 * After writer_finish(): goes on with a new capture, from where that one ended and with the state
 * of that time. It starts with nothing lost. The sink knows it by a chunk of sequence number 0.
 */
void writer_restart(struct writer *writer);

/* How many it has been given, less any that writer_finish() has left out. */
u64 writer_events(const struct writer *writer);

/* How many chunks come before the one that has the event of the last writer_add(). */
u64 writer_last_chunk(const struct writer *writer);

/* How much the sink has accepted. Any thread may ask. */
u64 writer_bytes(const struct writer *writer);
