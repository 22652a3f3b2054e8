// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays one capture. This is the side that analysis_run() uses; modules use replay.h. */
#pragma once

#include "analyze/query/pass.h"

struct replay_request {
	const struct pass *pass;
	struct capture *capture; /* to be filled in */
	u64 from_ns, to_ns; /* from the capture's start */
	bool seekable;
};

bool replay_run(struct analysis *analysis, struct reader *reader,
		const struct replay_request *request, struct error *err);

/* The kinds of span that come from any of @sources. */
u32 sources_kinds(u32 sources);

/* For the reader: a pass that takes neither spans nor events needs only a few types. */
u64 replay_wanted_events(const struct pass *pass);
