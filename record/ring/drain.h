// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The thread that empties the rings, with helpers on a large machine, and does nothing that could
 * take long. What it has taken waits in a bounded backlog for the pipeline; when that is full, the
 * rings fill and count drops.
 */
#pragma once

#include "record/ring/rings.h"

struct drain;

/* Turns the rings on. */
struct drain *drain_start(struct rings *rings, int doorbell_fd, struct error *err);

/* Until this, no event is plain. The context of @triage must last until drain_stop(). */
void drain_set_triage(struct drain *drain, const struct triage *triage);

/* Turns the rings off and empties them. Returns the time at which the capture ends. */
u64 drain_stop(struct drain *drain);
void drain_free(struct drain *drain);

/* Adds a NOTE() to the stream, as of now. Any thread may. */
void drain_note(struct drain *drain, const struct event *note);

/* The same as of @time_ns, or as soon after as the stream still allows. */
void drain_note_at(struct drain *drain, const struct event *note, u64 time_ns);

struct drained {
	struct ring_batches batches; /* each is for drain_return() */
	u64 watermark_ns; /* nothing earlier can follow */
	bool last;
};

/* Waits for the next round of draining. Its batches count as backlog until they are credited. */
struct drained drain_take(struct drain *drain);

/* Makes room in the backlog at once: to work through one take can last seconds. */
void drain_credit(struct drain *drain, size_t freed_bytes);

/* The same for the records of a batch, without its block, which the drain then frees. */
void drain_return(struct drain *drain, struct ring_batch *batch);

/* Whether the backlog is large enough that the pipeline should skip what it can. */
bool drain_is_crowded(const struct drain *drain);

/* Whether it is so large that events are about to be left in the rings. */
bool drain_is_full(const struct drain *drain);
