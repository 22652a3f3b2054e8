// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Divides a ring's records as they are taken. A plain event needs nothing that depends on earlier
 * ones, and goes to the writer in a block, past the pipeline's one thread.
 */
#pragma once

#include "record/ring/ring_batch.h"

enum type_need {
	NEEDS_NOTHING = 0,
	NEEDS_NAMES = 1, /* its events are plain if all their names are known */
	NEEDS_PIPELINE = 2, /* known names still save it work */
};

struct triage {
	u8 needs[EVENT_TYPE_COUNT]; /* enum type_need */
	u64 from_ns; /* no earlier event is plain */
	/* Optional. It is called before each round of draining, when the records of that round are
	 * in the rings. */
	void (*round_begin)(void *context);
	/* What a @field of @event stands for, or NULL if that is not known. Any thread may call it.
	 */
	struct name *(*name_find)(const void *context, const struct event *event, u64 field);
	void *context;
};

/* Committed records that lie side by side and in order of time. */
struct records {
	u8 *start;
	u32 size_bytes, count;
	u64 last_ns;
	unsigned needs; /* those of all their types */
};

/* Those at @start: at most @max_count, of which none starts @limit_bytes or more after it. */
struct records records_measure(const struct triage *triage, u8 *start, size_t limit_bytes,
			       u32 max_count);

/* Leaves zeros in their place. */
struct ring_batch *records_take(const struct triage *triage, const struct records *records,
				u16 cpu);
