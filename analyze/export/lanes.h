// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Perfetto sorts a track's events by time, keeps the file's order among equals, and matches each
 * end with the latest beginning. So slices that overlap without nesting need a track each, and
 * these are the lanes of one row. Spans arrive as they end, a callee before its caller.
 */
#pragma once

#include "analyze/export/packets.h"

struct lane;

struct lanes {
	VEC_MEMBERS(struct lane);
	struct track track; /* what each lane is described as; its uuid, if any, is the first's */
	bool nests;
	/* From the second lane on, a tree in an array: each node has the earliest end of the lanes
	 * beneath it. */
	struct numbers earliest_ends_ns;
};

void lanes_add(struct lanes *lanes, struct packets *packets, const struct slice *slice);

/* Writes what was held back, and frees the lanes. */
void lanes_finish(struct lanes *lanes, struct packets *packets);
