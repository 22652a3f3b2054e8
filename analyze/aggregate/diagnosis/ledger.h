// SPDX-License-Identifier: GPL-2.0-or-later
/* The time that threads lost, by its cause. */
#pragma once

#include "analyze/aggregate/diagnosis/shares.h"
#include "analyze/aggregate/scene.h"

/* TYPE(name, the type of its finding) */
#define CAUSE_TYPES(TYPE) \
	TYPE(DEADLOCK, "deadlock") \
	TYPE(LOCK, "lock") \
	TYPE(CONSUMER, "consumer") \
	TYPE(CHILD, "child") \
	TYPE(PEER, "peer") \
	TYPE(INPUT, "input") \
	TYPE(FUNCTION, "function") \
	TYPE(SLEEP, "sleep") \
	TYPE(DISK, "disk") \
	TYPE(IO_LIMIT, "io_limit") \
	TYPE(MEMORY, "memory") \
	TYPE(DIRTY, "dirty") \
	TYPE(NETWORK, "network") \
	TYPE(KERNEL, "kernel") \
	TYPE(STOP, "stop") \
	TYPE(QUOTA, "quota") \
	TYPE(RIVAL, "rival") \
	TYPE(CROWDING, "cpu") \
	TYPE(STANDSTILL, "standstill") \
	TYPE(RECORDER, "recorder")

#define CAUSE_ENUMERATOR(name, word) CAUSE_##name,
enum cause_type {
	CAUSE_TYPES(CAUSE_ENUMERATOR) CAUSE_TYPE_COUNT
};

/* One thread, held up once. */
struct episode {
	u64 number;
	struct identity *who;
	u64 time_ns; /* from its capture's start */
	u64 duration_ns;
	struct text *site; /* where it waited, or NULL */
	u64 crew_active_ns;
	bool crew_serves; /* it mostly works on one input after another */
	bool is_usual; /* it is how the thread spends its time, and no exception */
	bool is_unfinished;
	/* Only if scenes are wanted, and while its span is being delivered. */
	const struct capture *capture;
	u32 task;
};

static inline struct time_range episode_range(const struct episode *episode)
{
	return (struct time_range){ episode->time_ns, episode->time_ns + episode->duration_ns };
}

struct cause_end {
	struct ledger_cause *cause;
	u64 duration_ns;
};

/* The texts and threads are held. */
struct ledger_cause {
	enum cause_type type;
	struct text *
		subject; /* the lock, function, disk, address, quota, cgroup or name; may be NULL */
	bool subject_is_site; /* since the lock or the pipe has no name */
	size_t order; /* of first appearance */

	u64 cost_ns, episodes, from_ns, to_ns;
	u64 unusual_ns, unusual_episodes;
	u64 long_ns; /* in episodes of LONG_EPISODE_NS or more */
	u64 active_ns; /* the most of any crew that suffered */
	u64 serving_ns; /* of the cost, what fell on crews that serve */
	struct episode longest; /* its duration is only the part that this cause has */
	struct scene scene; /* of that, if scenes are wanted */
	struct shares victims, sites;
	struct shares culprits, activities; /* the threads behind it, and what they were doing */
	struct shares stacks; /* of the samples, or of the waits */
	struct shares paths; /* of the files that were being written */
	struct strings remarks; /* sentences; owned */

	/* Of a lock, a consumer or a child: the causes that in turn held its culprits up. */
	VEC(struct cause_end) ends;

	/* After ledger_settle(). */
	struct ledger_cause *merged_into;
	VEC(struct ledger_cause *) merged;
	u64 merged_ns; /* its cost and theirs */
	bool is_problem;

	/* Private. */
	u64 open_episode, open_ns;
};

#define LONG_EPISODE_NS (10 * NS_PER_MS)

/* All zeros is an empty one. */
struct ledger {
	VEC(struct ledger_cause *) causes;
	struct map by_key;
	u64 episodes;
};

/* Causes with one @key are one, and have the first's @subject. */
struct ledger_cause *ledger_find(struct ledger *ledger, enum cause_type type, u64 key,
				 struct text *subject);

static inline struct ledger_cause *ledger_cause_of(struct ledger *ledger, enum cause_type type,
						   struct text *subject)
{
	return ledger_find(ledger, type, subject ? subject->name.hash : 0, subject);
}

/* The charges of one episode must come together. */
void cause_charge(struct ledger_cause *cause, const struct episode *episode, u64 duration_ns);
void cause_add_end(struct ledger_cause *cause, struct ledger_cause *end, u64 duration_ns);

void ledger_release(struct ledger *ledger);
