// SPDX-License-Identifier: GPL-2.0-or-later
/* What the driver tells the replay of a slice. Private to replay. */
#pragma once

#include "replay/module.h"
#include "replay/slice.h"

struct slice_run {
	const struct slice *slice;
	struct slice_result *result;
	struct replay_request closing; /* stands in for the request while open spans are cut */
	u64 digest, earlier_unknown_events;
};

/* Its own chunks begin, and have ended. The driver cuts the open spans after the second. */
void slice_begin(struct replay *replay, u64 unknown_events);
void slice_end(struct replay *replay, u64 unknown_events);

void journal_note_gap(struct replay *replay, u64 from_ns, u64 to_ns);
