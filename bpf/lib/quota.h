// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether a wait for a CPU was one for a cgroup's quota. No tracepoint says so, but a cgroup counts
 * the periods at whose end it was throttled, and does that before its threads run again.
 */
#pragma once

#include "bpf/lib/task.h"

#define QUOTA_NONE (~0ULL) /* RUNTIME_INF */
#define QUOTA_SEARCH_LEVELS 12
/* A new quota is noticed this many jiffies late at most. */
#define QUOTA_RECHECK_JIFFIES 8

struct cfs_bandwidth {
	s64 period;
	u64 quota;
	int nr_throttled;
} CORE;

struct cgroup_subsys_state___quota {
	struct cgroup *cgroup;
} CORE;

struct task_group {
	struct cgroup_subsys_state___quota css;
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
} CORE;

struct task_struct___quota {
	struct task_group *sched_task_group;
} CORE;

/*
 * Notes the counts of the task's innermost cgroups that have a quota. Returns the address of the
 * first whose count has changed, or 0.
 */
GLOBAL_FUNCTION u64 quota_update(struct task_state *state)
{
	if (!state || !bpf_core_field_exists(((struct cfs_bandwidth *)0)->nr_throttled))
		return 0;

	struct task_struct___quota *task = (void *)state->task;
	struct task_group *group = BPF_CORE_READ(task, sched_task_group);
	u64 changed = 0, found = 0;

	for (int level = 0; group && level < QUOTA_SEARCH_LEVELS && found < QUOTA_LEVELS; level++) {
		if (BPF_CORE_READ(group, cfs_bandwidth.quota) != QUOTA_NONE) {
			u32 count = BPF_CORE_READ(group, cfs_bandwidth.nr_throttled);

			if (!changed && count != state->quota.throttles[found % QUOTA_LEVELS])
				changed = (u64)group;
			state->quota.throttles[found++ % QUOTA_LEVELS] = count;
		}
		group = BPF_CORE_READ(group, parent);
	}
	state->quota.unlimited_until = found ? 0 : (bpf_jiffies64() + QUOTA_RECHECK_JIFFIES) | 1;
	return changed;
}

/* The thread joins a run queue. */
static __always_inline void quota_watch(struct task_state *state)
{
	if (state->quota.unlimited_until - (u32)bpf_jiffies64() > QUOTA_RECHECK_JIFFIES + 1 ||
	    !state->quota.unlimited_until)
		quota_update(state);
}

/* The thread, which had a quota when it joined the queue, is about to run. */
GLOBAL_FUNCTION int quota_tell(struct task_state *state)
{
	struct task_group *group = (void *)quota_update(state);
	struct record record;

	if (!state || !group || !bpf_core_field_exists(group->cfs_bandwidth))
		return 0;

	struct event_throttled *event =
		RECORD_OPEN(&record, sched, throttled, state->key, CGROUP_ROOM_BYTES);

	if (!event)
		return 0;
	event->quota_ns = BPF_CORE_READ(group, cfs_bandwidth.quota);
	event->period_ns = BPF_CORE_READ(group, cfs_bandwidth.period);
	event->cgroup = record_add_cgroup(&record, BPF_CORE_READ(group, css.cgroup, kn));
	record_close(&record);
	return 0;
}
