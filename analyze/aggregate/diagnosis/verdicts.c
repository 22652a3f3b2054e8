// SPDX-License-Identifier: GPL-2.0-or-later
/* Which causes are one, and which are problems. docs/findings.md lists these limits. */
#include "analyze/aggregate/diagnosis/diagnosis.h"

#define NEVER 1e18

/* A cause is a problem if one stall was long, or if its cost is a large part of the capture. */
static const struct {
	double stall_ms;
	double share;
} limits[CAUSE_TYPE_COUNT] = {
	[CAUSE_DEADLOCK] = { 0, 0 },	  [CAUSE_LOCK] = { 40, 0.25 },
	[CAUSE_CONSUMER] = { 100, 0.25 }, [CAUSE_CHILD] = { 40, 0.05 },
	[CAUSE_PEER] = { 40, 0.25 },	  [CAUSE_FUNCTION] = { 40, 0.02 },
	[CAUSE_SLEEP] = { 40, 0.02 },	  [CAUSE_DISK] = { 100, 0.25 },
	[CAUSE_MEMORY] = { 40, 0.05 },	  [CAUSE_IO_LIMIT] = { 40, 0.02 },
	[CAUSE_DIRTY] = { 100, 0.05 },	  [CAUSE_NETWORK] = { 900, 0.05 },
	[CAUSE_KERNEL] = { 100, 0.25 },	  [CAUSE_STOP] = { 40, 0.05 },
	[CAUSE_QUOTA] = { 40, 0.02 },	  [CAUSE_RIVAL] = { 100, 0.15 },
	[CAUSE_CROWDING] = { 500, 0.5 },  [CAUSE_RECORDER] = { NEVER, NEVER },
	[CAUSE_INPUT] = { NEVER, NEVER }, [CAUSE_STANDSTILL] = { 500, 0.25 },
};

/* One stall in a long capture must cost this part of it, unless it is very long. */
#define STALL_SHARE 0.002
#define LONG_STALL_NS (500 * NS_PER_MS)

/* Many brief waits for a lock or a disk are a problem when they are this part of the victims' work.
 */
#define LOCK_SHARE_OF_WORK 0.4
#define DISK_SHARE_OF_WORK 0.6
/* Or, for a disk, when one thread of a server spends this part of the capture in them. */
#define DISK_SHARE_OF_THREAD 0.33

/* The part of the cost that counts against the share of the capture. */
static u64 telling_ns(const struct ledger_cause *cause, u64 duration_ns)
{
	const double of_work = (double)cause->cost_ns / (double)MAX(cause->active_ns, 1);

	switch (cause->type) {
	case CAUSE_LOCK:
		return of_work >= LOCK_SHARE_OF_WORK ? cause->cost_ns : cause->long_ns;
	case CAUSE_DISK:
		return of_work >= DISK_SHARE_OF_WORK ||
				       (double)cause->victims.items->amount >=
					       DISK_SHARE_OF_THREAD * (double)duration_ns ||
				       cause->cost_ns / MAX(cause->episodes, 1) >= NOTABLE_NS
			       ? MAX(cause->serving_ns, cause->long_ns)
			       : cause->long_ns;
	case CAUSE_CROWDING:
	case CAUSE_FUNCTION:
		return cause->long_ns;
	case CAUSE_PEER:
		return MIN(cause->long_ns, cause->unusual_ns);
	default:
		return cause->unusual_ns;
	}
}

static bool is_problem(const struct ledger_cause *cause, u64 duration_ns)
{
	const struct episode *longest = &cause->longest;
	const bool stalled =
		!longest->is_usual &&
		(double)longest->duration_ns >= limits[cause->type].stall_ms * NS_PER_MS &&
		(longest->duration_ns >= LONG_STALL_NS ||
		 (double)cause->cost_ns >= STALL_SHARE * (double)duration_ns);

	/* In a capture that is over in a moment, anything is a large part. */
	return cause->cost_ns &&
	       (stalled || (double)telling_ns(cause, duration_ns) >=
				   limits[cause->type].share * (double)MAX(duration_ns, NS_PER_S));
}

static struct ledger_cause *root_of(struct ledger_cause *cause)
{
	while (cause->merged_into)
		cause = cause->merged_into;
	return cause;
}

static void merge(struct ledger_cause *into, struct ledger_cause *from)
{
	into = root_of(into);
	from = root_of(from);
	if (into == from)
		return;
	from->merged_into = into;
	/* A request's time is that of its thread over again. */
	into->merged_ns +=
		from->type == CAUSE_PEER || from->type == CAUSE_INPUT ? 0 : from->merged_ns;
	into->is_problem |= from->is_problem;
	vec_push(&into->merged, from);
	vec_each(&from->merged, earlier)
		vec_push(&into->merged, *earlier);
	from->merged.count = 0;
}

/* A holder that is throttled or stopped is a victim too. One that sleeps or computes is the
 * culprit. */
static void end_merge(struct ledger_cause *cause)
{
	const struct cause_end *chief = NULL;

	vec_each(&cause->ends, end)
		if (2 * end->duration_ns >= cause->cost_ns)
			chief = end;
	if (!chief)
		return;

	struct ledger_cause *end = chief->cause;
	const bool is_imposed = end->type == CAUSE_STOP || end->type == CAUSE_QUOTA ||
				end->type == CAUSE_RIVAL || end->type == CAUSE_MEMORY ||
				end->type == CAUSE_IO_LIMIT || end->type == CAUSE_DIRTY ||
				end->type == CAUSE_CONSUMER;

	if (end->type == CAUSE_CROWDING || end->type == CAUSE_RECORDER)
		return;
	if (end->cost_ns && (end->merged_into || is_imposed || end->cost_ns > 2 * cause->cost_ns))
		merge(end, cause);
	else if (!end->merged_into)
		merge(cause, end);
}

bool cause_has_victim_like(const struct ledger_cause *cause, const struct shares *threads)
{
	vec_each(&cause->victims, victim)
		vec_each(threads, thread)
			if (victim->who->process == thread->who->process)
				return true;
	return false;
}

/* A server that was recorded is slow for a reason of its own, which may be another server. */
static void peer_merge(struct diagnosis *diagnosis, struct ledger_cause *peer)
{
	const struct service *service =
		map_get(&diagnosis->habits.services, peer->subject ? peer->subject->name.hash : 0);

	vec_each(&diagnosis->ledger.causes, slot) {
		struct ledger_cause *cause = *slot;
		/* Its own requests are no reason, and many brief waits add up to a slow answer. */
		const bool is_enough = root_of(cause)->is_problem &&
				       MAX(4 * cause->longest.duration_ns, cause->cost_ns) >=
					       peer->longest.duration_ns;

		if (service && root_of(cause) != root_of(peer) && is_enough &&
		    cause_has_victim_like(cause, &service->servers))
			return merge(cause, peer);
	}
}

static void input_merge(struct ledger *ledger, struct ledger_cause *input)
{
	vec_each(&ledger->causes, cause)
		if ((*cause)->type == CAUSE_PEER && (*cause)->is_problem &&
		    cause_has_victim_like(input, &(*cause)->victims))
			return merge(*cause, input);
}

/* A wait whose request or stack was not seen most likely has the cause of its thread's others. */
static void unnamed_merge(struct ledger *ledger, struct ledger_cause *unnamed)
{
	vec_each(&ledger->causes, cause)
		if ((*cause)->type == unnamed->type && (*cause)->subject &&
		    cause_has_victim_like(unnamed, &(*cause)->victims))
			return 4 * (*cause)->cost_ns >= unnamed->cost_ns ? merge(*cause, unnamed)
									 : merge(unnamed, *cause);
}

/* Which function set a stall apart depends on a few samples, so two may name the same one
 * differently. */
static void function_merge(struct ledger *ledger, struct ledger_cause *cause)
{
	const struct text *function = stacks_function(&cause->stacks);

	for (struct ledger_cause **other = ledger->causes.items; function && *other != cause;
	     other++)
		if ((*other)->type == CAUSE_FUNCTION && (*other)->is_problem &&
		    stacks_function(&(*other)->stacks) == function)
			return merge(*other, cause);
}

static const void *chief_of(const struct shares *shares)
{
	return shares->count ? shares->items->what : NULL;
}

/* A lock has no name until a second thread has waited for it, and some have several words. */
static void lock_merge(struct ledger *ledger, struct ledger_cause *cause)
{
	for (struct ledger_cause **slot = ledger->causes.items;
	     cause->culprits.count && *slot != cause; slot++) {
		struct ledger_cause *other = *slot;

		if (other->type != CAUSE_LOCK || !other->is_problem || !other->culprits.count ||
		    other->culprits.items->who->process != cause->culprits.items->who->process ||
		    chief_of(&other->sites) != chief_of(&cause->sites) ||
		    chief_of(&other->activities) != chief_of(&cause->activities))
			continue;
		return other->subject_is_site && !cause->subject_is_site ? merge(cause, other)
									 : merge(other, cause);
	}
}

static int cause_order(const void *left, const void *right)
{
	const struct ledger_cause *a = *(struct ledger_cause *const *)left,
				  *b = *(struct ledger_cause *const *)right;

	return COMPARE(b->merged_ns, a->merged_ns) ?: COMPARE(a->order, b->order);
}

void ledger_settle(struct diagnosis *diagnosis)
{
	struct ledger *ledger = &diagnosis->ledger;

	vec_each(&ledger->causes, slot) {
		struct ledger_cause *cause = *slot;
		struct shares *lists[] = { &cause->victims,    &cause->sites,  &cause->culprits,
					   &cause->activities, &cause->stacks, &cause->paths };

		for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
			shares_sort(lists[i]);
		cause->is_problem = is_problem(cause, diagnosis->duration_ns);
		cause->merged_ns = cause->is_problem && cause->type == CAUSE_PEER
					   ? cause->unusual_ns
					   : cause->cost_ns;
	}
	vec_sort(&ledger->causes, cause_order);
	vec_each(&ledger->causes, cause) {
		if (((*cause)->type == CAUSE_DISK || (*cause)->type == CAUSE_SLEEP) &&
		    !(*cause)->subject)
			unnamed_merge(ledger, *cause);
		if ((*cause)->type == CAUSE_FUNCTION)
			function_merge(ledger, *cause);
		if ((*cause)->type == CAUSE_LOCK)
			lock_merge(ledger, *cause);
		if ((*cause)->type == CAUSE_INPUT)
			input_merge(ledger, *cause);
	}
	shortages_merge(diagnosis, merge);
	vec_each(&ledger->causes, cause)
		end_merge(*cause);
	vec_each(&ledger->causes, cause)
		if ((*cause)->type == CAUSE_PEER && root_of(*cause)->type != CAUSE_NETWORK)
			peer_merge(diagnosis, *cause);
	vec_sort(&ledger->causes, cause_order);
}
