// SPDX-License-Identifier: GPL-2.0-or-later
/* How much of a long recording is kept, and in which files. */
#pragma once

#include <stdatomic.h>

#include "base/options.h"
#include "record/output/output.h"
#include "record/output/recent.h"

/* Zero means no limit. */
struct retention_limits {
	u64 max_bytes;
	u64 rotate_ns, rotate_bytes, max_files;
	u64 keep_ns, keep_bytes;
};

/* They fill in a struct retention_limits. */
extern const struct option_spec retention_options[];

struct finished_file {
	char *path;
	u64 inode;
};

/* All zeros but for its limits, to start with. */
struct retention {
	struct retention_limits limits;
	struct output *output;
	struct recent *recent;
	VEC(struct finished_file) finished; /* those that may have to be removed, oldest first */
	u64 files, removed_files;
	atomic_uint_least64_t reached_ns, events, chunks; /* of those that were taken */
	atomic_bool ended; /* the last of them was an end chunk */
};

static inline bool retention_rotates(const struct retention_limits *limits)
{
	return limits->rotate_ns || limits->rotate_bytes;
}

static inline bool retention_keeps(const struct retention_limits *limits)
{
	return limits->keep_ns || limits->keep_bytes;
}

/* Refuses limits that contradict each other, or that @path cannot serve. */
bool retention_check(const struct retention_limits *limits, const char *path, struct error *err);

/* Returns the options for a writer that feeds @output, which is open. */
struct writer_options retention_start(struct retention *retention, struct output *output,
				      u64 start_ns);

/* Whether --max-size has ended the capture. */
static inline bool retention_is_full(const struct retention *retention)
{
	return retention->limits.max_bytes && retention->ended;
}

/* With --keep-time or --keep-size: writes the recent past into a file of its own. */
bool retention_snapshot(struct retention *retention, struct excerpt_totals *totals,
			struct error *err);

void retention_release(struct retention *retention);
