// SPDX-License-Identifier: GPL-2.0-or-later
/* The flight recorder: the last segments of a capture, in memory. Any thread may use it. */
#pragma once

#include "format/chunk.h"
#include "format/excerpt.h"

struct recent;

/* @keep_ns may be UINT64_MAX. The newest segment is kept whatever its size. */
struct recent *recent_new(u64 keep_ns, u64 keep_bytes);
void recent_free(struct recent *recent);

void recent_add(struct recent *recent, const struct chunk_header *header, const void *chunk,
		size_t size_bytes);

/* Whether the limit on size has ever cost a segment that the one on time would have kept. */
bool recent_overflowed(const struct recent *recent);

/* Writes what is held as a whole capture. Chunks can be added meanwhile. */
bool recent_write(struct recent *recent, struct writer_sink sink, struct excerpt_totals *totals,
		  struct error *err);
