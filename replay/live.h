// SPDX-License-Identifier: GPL-2.0-or-later
/* Replay of events that come one at a time, as in the recorder, and not from a capture. */
#pragma once

#include "replay/replay.h"

struct live_replay;

/* @request has no window, and does not read `idle`. It and @capture must outlive the replay. */
struct live_replay *live_replay_start(struct replay_tables *tables,
				      const struct replay_request *request, struct capture *capture,
				      u64 start_ns);

/* In order of time. Spans that @event ends are delivered before it returns. */
void live_replay_add(struct live_replay *live, const struct event *event);

/* Delivers what is still open, as partial, and frees @live. */
void live_replay_finish(struct live_replay *live, u64 end_ns);
