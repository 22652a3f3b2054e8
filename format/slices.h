// SPDX-License-Identifier: GPL-2.0-or-later
/* Divides a capture into runs of segments that can be read side by side. */
#pragma once

#include "format/scanner.h"

/*
 * Its reader starts at a segment, and the slice itself one chunk of events later. That chunk
 * belongs to the slice before, and only brings the reader's state up to date. All zeros is a whole
 * capture.
 */
struct slice {
	struct scan_position start;
	u64 from_bytes, to_bytes; /* the second is 0 for the last slice */
};

struct slices {
	VEC_MEMBERS(struct slice);
};

/*
 * The slices of the file @fd, for so many @threads; with only one, it is not divided. There are
 * none unless the chunks' headers show one whole capture, and nothing else. Free `items`.
 */
struct slices slices_plan(int fd, unsigned threads);
