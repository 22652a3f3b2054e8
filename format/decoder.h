// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns one chunk's payload into events, merged by time. A chunk lists the types that it uses, so
 * this needs no other chunk and may run on any thread. Only names wait for the reader's.
 */
#pragma once

#include "format/chunk.h"
#include "format/definitions.h"
#include "format/event_types.h"
#include "format/extensions.h"

/* The events of one tag, side by side. */
struct rows {
	bool listed;
	u16 type; /* of its events, or EVENT_NONE if they are skipped */
	const struct event_info *info;
	struct extension *extension; /* or NULL */
	u32 count, used;
	size_t row_bytes;
	u8 *start, *next; /* the second is the first row that has no head yet */
	struct cursor fields; /* their descriptions */
	u64 field_count;
};

struct event_pointers {
	VEC_MEMBERS(struct event *);
};

/* Set `extensions` and zero the rest; it keeps its memory from one chunk to the next. */
struct decoder {
	struct extensions *extensions;

	/* Results */
	struct event_pointers events;
	struct cursor definitions;
	u64 skipped_events;
	char unknown_feature[64]; /* printable, or empty */

	ZSTD_DCtx *zstd;
	struct buffer raw, storage;
	struct event_pointers unmerged;
	bool wide_tags, differences;
	VEC(struct rows) rows; /* by tag */
	VEC(u16) tags; /* in the order of their columns */
};

/* False if the payload is malformed, or needs an unknown feature. @wanted is as in reader.h. */
bool decoder_run(struct decoder *decoder, const struct chunk_header *header, const u8 *stored,
		 const struct event_types *wanted);

/* Replaces the ids in the events' texts and stacks with the names themselves. If they are @counted,
 * extended ones add to their `events`. */
void decoder_resolve(struct decoder *decoder, const struct definitions *definitions, bool counted);

void decoder_release(struct decoder *decoder);
