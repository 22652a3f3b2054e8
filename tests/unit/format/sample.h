// SPDX-License-Identifier: GPL-2.0-or-later
/* A capture in memory whose every event can be computed from its number. */
#pragma once

#include "base/buffer.h"
#include "format/reader.h"
#include "format/writer.h"

#define SAMPLE_START_NS 1000000
#define SAMPLE_STEP_NS 1000

struct sample_capture {
	struct buffer bytes;
	struct numbers chunk_ends;
	u64 writes_allowed; /* the next write fails; 0 for no limit */
};

/* Writes @count events, the Nth at SAMPLE_START_NS + N * SAMPLE_STEP_NS. */
bool sample_write(struct sample_capture *capture, u64 count, struct writer_options options,
		  struct error *err);
void sample_release(struct sample_capture *capture);
#define AUTO_SAMPLE AUTO(sample_release)

struct sample_reading {
	bool opened, failed;
	struct error err;
	struct reader_status status;
	u64 events, carried, gaps, lost_names, unknown_events;
	u64 first; /* the number of the first event */
	bool wrong; /* an event differs from what was written, is out of order, or is missing
		       outside a gap */
};

struct sample_reading sample_read(const void *bytes, size_t size_bytes,
				  struct reader_options options);
