// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the moments in which threads were held up, follows each to its end, and adds them up by
 * cause. docs/architecture.md gives the method.
 */
#pragma once

#include "analyze/aggregate/diagnosis/habits.h"
#include "analyze/aggregate/diagnosis/ledger.h"
#include "analyze/query/analysis.h"

/* What a thread was doing when its capture ended, or a signal ended it. The names are held. */
struct last_state {
	struct episode episode;
	const struct capture *capture;
	struct text *lock, *activity;
	u64 holder_tid;
	enum activity_type type;
	enum awaited awaited; /* AWAITS_UNKNOWN unless it was blocked */
	bool may_be_lock, is_chosen;
};

/* Kills, drops or overflows of one name, for one program. Its thread and texts are held. */
struct incident {
	const struct kind_info *kind;
	struct identity *who;
	struct text *name,
		*detail; /* the second is a kill's reason, or the function that dropped */
	struct text *sender;
	u64 count, time_ns; /* of the first, from its capture's start */
	u64 size; /* the victim's bytes, or the backlog */
};

struct diagnosis {
	struct analysis *analysis;
	bool takes_scenes; /* set beforehand */
	struct habits habits;
	struct ledger ledger; /* after diagnosis_collect(), the costliest first */
	u64 duration_ns;
	u64 chosen; /* the spans that the user's filters let through */
	struct map submitters; /* by disk: struct shares of its requests' time */
	VEC(struct last_state) last_states;
	VEC(struct incident) incidents;
	struct shares read_bytes; /* from disks, by cgroup */
};

/* @diagnosis starts as all zeros, and must be released even if this fails. It takes two passes. */
bool diagnosis_collect(struct diagnosis *diagnosis, struct analysis *analysis, struct error *err);
void diagnosis_release(struct diagnosis *diagnosis);

/* The rest is shared by its parts. */

/* A new one for the thread of @span, over @range. */
struct episode episode_of(struct diagnosis *diagnosis, const struct span *span,
			  struct time_range range);

/* Whether the thread is known to be a server that was never long without an answer in @range. */
bool pace_kept_answering(const struct pace *pace, struct time_range range);

/* blame.c: charges the wait @span to whatever lies at the ends of its chains. */
void wait_blame(struct diagnosis *diagnosis, const struct span *span,
		const struct episode *episode);

/* The same for the waits for a lock within @range, of the thread of @span. */
void lock_waits_blame(struct diagnosis *diagnosis, const struct span *span, struct time_range range,
		      const struct episode *episode);

/* Notes in @cause what the thread of @span was doing during it, and charges nothing. */
void thread_account(struct diagnosis *diagnosis, const struct span *span,
		    struct ledger_cause *cause);

/* Whether a wait for a condition is in effect one for a lock. */
bool condition_is_lock(const struct diagnosis *diagnosis, struct stack *stack,
		       const struct text *lock);

/* What a thread does in such a wait: "asleep in backoff". It lasts while a span is delivered. */
struct text *wait_activity(const struct capture *capture, enum awaited awaited,
			   struct stack *stack);

/* turns.c: charges the turn that @pace is in to a function, if it is unusually long. */
void turn_judge(struct diagnosis *diagnosis, const struct pace *pace, const struct span *span,
		u64 end_ns);

/* The function that sets @samples of @who apart from its routine, or NULL. */
struct text *samples_function(struct diagnosis *diagnosis, const struct identity *who,
			      struct activities samples);

/* standstill.c: for how much of @span its thread had a CPU that took no samples. */
u64 standstill_ns(const struct span *span);

/* stuck.c: the waits for locks that had not ended when the capture or the process did. */
void last_state_note(struct diagnosis *diagnosis, struct pace *pace, const struct span *state,
		     struct time_range range, bool is_chosen);
/* The thread has gone on after all. */
void last_state_withdraw(struct diagnosis *diagnosis, const struct pace *pace);
void last_state_release(struct last_state *state);
void last_states_judge(struct diagnosis *diagnosis);

/* shortages.c: charges a stall for memory or a lost packet, or notes an incident. */
#define SHORTAGE_PROPERTIES \
	(PROPERTY_PAGING | PROPERTY_SHORTAGE | PROPERTY_RESEND | INCIDENT_PROPERTIES)
#define INCIDENT_PROPERTIES (PROPERTY_KILL | PROPERTY_DISCARD | PROPERTY_REFUSAL)
void shortage_judge(struct diagnosis *diagnosis, const struct span *span);
/* Merges into those causes the slow disks, answers and consumers that they explain. */
void shortages_merge(struct diagnosis *diagnosis,
		     void (*merge)(struct ledger_cause *into, struct ledger_cause *from));
void incident_release(struct incident *incident);
/* Of the cgroups that hold @path, the one with the lowest limit on memory; or NULL. */
const struct event_cgroup *memory_limit_find(const struct diagnosis *diagnosis,
					     const struct text *path);
bool cgroup_holds(const struct text *outer, const struct text *inner);
bool cause_has_victim_like(const struct ledger_cause *cause, const struct shares *threads);

/* verdicts.c: merges causes that are one, says which are problems, and sorts them. */
void ledger_settle(struct diagnosis *diagnosis);
