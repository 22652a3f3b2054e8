// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts events into the groups of held.h: which span does each begin, belong to or end? */
#pragma once

#include "base/map.h"
#include "record/judge/held.h"

/* Set the first three members. Sources are sets, with a bit for each. */
struct grouping {
	u32 tested; /* the sources whose spans can be kept for their own sake */
	u32 passing; /* those whose events are all kept */
	struct held_events held;

	struct map threads; /* of struct thread_groups, by task */
	struct map others; /* of struct group: requests, connections, interrupts and the like */
};

/* What replay made of an event. */
struct outcome {
	u32 matched; /* the sources of the matching spans that it ended */
	bool ended_runq;
};

void grouping_add(struct grouping *grouping, const struct event *event, struct outcome outcome);

/* A span whose only event, of the type @info, comes at its end has begun at @moment. */
void grouping_enclose(struct grouping *grouping, const struct event *moment,
		      const struct event_info *info);

/* How a span that was open at the end is known among those that matched. */
static inline u64 open_span_key(u32 task, u64 start_ns)
{
	return hash_mix(hash_mix(0, task), start_ns);
}

/* Closes every group, and writes what is kept. Spans began no earlier than @start_ns. */
void grouping_finish(struct grouping *grouping, const struct map *matched, u64 start_ns);
