// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/live.h"

#include "replay/stages.h"

struct live_replay {
	struct replay replay;
};

struct live_replay *live_replay_start(struct replay_tables *tables,
				      const struct replay_request *request, struct capture *capture,
				      u64 start_ns)
{
	struct live_replay *live = xcalloc(1, sizeof(*live));

	live->replay = (struct replay){
		.tables = tables, .request = request, .capture = capture, .floor_ns = start_ns
	};
	capture->vocabulary = &tables->vocabulary;
	capture->sources = ~0U;
	capture->replay = &live->replay;
	capture->status.start_ns = capture->from_ns = start_ns;
	capture->to_ns = UINT64_MAX;
	stages_start(&live->replay);
	return live;
}

void live_replay_add(struct live_replay *live, const struct event *event)
{
	struct replay *replay = &live->replay;

	replay->carried = event->time_ns < replay->capture->from_ns;
	replay->now_ns = event->time_ns;
	if (replay->hooks[event_base(event)].count && (!replay->carried || event_info(event)->role))
		hooks_run(replay, event);
}

void live_replay_finish(struct live_replay *live, u64 end_ns)
{
	live->replay.carried = false;
	stages_cut(&live->replay, end_ns);
	stages_finish(&live->replay);
	live->replay.capture->replay = NULL;
	free(live);
}
