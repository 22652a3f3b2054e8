// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Divides a ring's records as they are taken. A plain event needs nothing that depends on earlier
 * ones, and goes to the writer in a block, past the pipeline's one thread.
 */
#pragma once

#include "record/ring/ring_batch.h"

enum type_need {
	NEEDS_NOTHING,
	NEEDS_NAMES, /* its events are plain if all their names are known */
	NEEDS_PIPELINE, /* known names still save it work */
};

struct triage {
	u8 needs[EVENT_TYPE_COUNT]; /* enum type_need */
	u64 from_ns; /* no earlier event is plain */
	/* Optional. It is called before each round of draining, when the records of that round are
	 * in the rings. */
	void (*round_begin)(void *context);
	/* What a @field of @event stands for, or NULL if that is not known. Any thread may call it.
	 */
	struct name *(*name_find)(void *context, const struct event *event, u64 field);
	void *context;
};

/* Records in a ring, of which a batch is to be made. */
struct records {
	u8 *start;
	size_t limit_bytes; /* none is taken that starts this far on, or further */
	u32 max_count;
	u16 cpu;
	/* Of those that were taken: */
	size_t size_bytes;
	u64 last_ns;
};

/* Takes those that are committed and in order of time, and leaves zeros. NULL if there is none. */
struct ring_batch *records_take(const struct triage *triage, struct records *records);
