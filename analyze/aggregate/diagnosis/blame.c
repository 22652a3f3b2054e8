// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From a path to its cause. A wait for a lock, for room or for a child is passed on to another
 * thread, the culprit. It is charged to the lock, with a note of what held the culprit up in turn.
 */
#include "analyze/aggregate/diagnosis/diagnosis.h"
#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

/* Following a briefer wait would cost more than it tells. */
#define FOLLOWED_FROM_NS (100 * NS_PER_US)

struct blame {
	struct diagnosis *diagnosis;
	const struct capture *capture;
	const struct episode *episode;
	struct ledger_cause *cause; /* for thread_account() */
};

static struct text *text_of(const struct capture *capture, const char *doing,
			    const struct text *place)
{
	struct vocabulary *vocabulary = capture->vocabulary;

	if (!place)
		return vocabulary_word(vocabulary, doing);

	AUTO_FREE char *words = xasprintf("%s in %s", doing, place->bytes);

	return vocabulary_keep(vocabulary, text_from(&vocabulary->pool, words));
}

struct text *wait_activity(const struct capture *capture, enum awaited awaited, struct stack *stack)
{
	static const char *const doings[] = {
		[AWAITS_INPUT] = "waiting for input",
		[AWAITS_CONDITION] = "waiting for another thread",
		[AWAITS_TIME] = "asleep",
		[AWAITS_CHILD] = "waiting for a child",
		[AWAITS_LOCK] = "waiting for a lock",
		[AWAITS_IO] = "waiting for I/O",
		[AWAITS_ROOM] = "waiting for room to write",
		[AWAITS_MEMORY] = "waiting for memory",
		[AWAITS_CONTINUATION] = "stopped",
		[AWAITS_KERNEL] = "blocked in the kernel",
		[AWAITS_UNKNOWN] = "blocked",
	};

	const struct site site = stack_site(stack);

	return text_of(capture,
		       doings[awaited == AWAITS_CONDITION && site.hints & HINT_SLEEP ? AWAITS_TIME
										     : awaited],
		       site.name);
}

bool condition_is_lock(const struct diagnosis *diagnosis, struct stack *stack,
		       const struct text *lock)
{
	const struct site site = stack_site(stack);

	return !(site.hints & HINT_IDLE) && habits_hand_over(&diagnosis->habits, site.name, lock);
}

static enum awaited hop_awaited(const struct blame *blame, const struct hop *hop)
{
	if (hop->key.type != LINK_BLOCKED)
		return AWAITS_UNKNOWN;

	const struct activity *wait = hop->activity;

	return wait->awaited == AWAITS_CONDITION &&
			       condition_is_lock(blame->diagnosis, wait->stack, wait->subject)
		       ? AWAITS_LOCK
		       : (enum awaited)wait->awaited;
}

/* The function in which the kernel waits, past those of the scheduler and of waiting as such. */
static struct text *kernel_place(struct stack *stack)
{
	const struct stack *named = stack_named(stack);

	for (u32 i = 0; named && i < named->count && object_in_kernel(named->frames[i]->object);
	     i++) {
		struct text *name = frame_name(named->frames[i]);

		if (!strstr(name->bytes, "schedule") && !strstr(name->bytes, "wait_for_co") &&
		    !strstr(name->bytes, "bit_wait") && !strstr(name->bytes, "wait_on_bit"))
			return name;
	}
	return NULL;
}

/* The threads of one job share the CPUs among themselves, and a batch job must yield to a server.
 */
static struct ledger_cause *rival_cause(const struct blame *blame, struct identity *who,
					struct identity *rival)
{
	struct habits *habits = &blame->diagnosis->habits;
	struct ledger *ledger = &blame->diagnosis->ledger;
	const u64 server_pauses = 100;

	if (rival && thread_is_recorder(rival))
		return ledger_cause_of(ledger, CAUSE_RECORDER, NULL);
	if (!rival || name_family(rival->comm) == name_family(who->comm) ||
	    habits_are_partners(habits, who, rival) ||
	    habits_crew(habits, rival)->pauses >
		    server_pauses * (habits_crew(habits, who)->pauses + 1))
		return ledger_cause_of(ledger, CAUSE_CROWDING, NULL);
	return ledger_find(ledger, CAUSE_RIVAL, name_family(rival->comm), rival->comm);
}

/* Each signal may come from a new process of the same name. */
static struct ledger_cause *stop_cause(struct ledger *ledger, const struct activity *wait)
{
	return ledger_find(ledger, CAUSE_STOP, name_family(wait->subject), wait->subject);
}

/* A wait that keeps timing out comes in pieces that are briefer than a sample's period. */
static struct activities samples_near(const struct timeline *timeline, struct time_range range)
{
	const struct activities within = samples_within(timeline, range);

	return within.count || range_ns(range) < NS_PER_MS
		       ? within
		       : samples_within(timeline,
					(struct time_range){
						range.from_ns - MIN(range.from_ns, LONG_EPISODE_NS),
						range.to_ns + LONG_EPISODE_NS });
}

static bool ends_at_disk(const struct hop *last)
{
	return last->key.type == LINK_REQUEST || last->key.type == LINK_TAGS ||
	       last->key.type == LINK_SCHEDULER;
}

static struct ledger_cause *io_cause(struct ledger *ledger, const struct hop *hop,
				     const struct hop *last)
{
	struct text *disk =
		(ends_at_disk(last) || last->key.type == LINK_IO_LIMIT) && last->activity
			? last->activity->subject
			: NULL;

	if (hop->activity->obstacle == OBSTACLE_DIRTY_PAGES)
		return ledger_cause_of(ledger, CAUSE_DIRTY, NULL);
	if (hop->activity->obstacle == OBSTACLE_SWAP)
		return ledger_cause_of(ledger, CAUSE_MEMORY, hop->key.who->cgroup);
	return ledger_cause_of(ledger,
			       last->key.type == LINK_IO_LIMIT ? CAUSE_IO_LIMIT : CAUSE_DISK, disk);
}

/* What held up the thread at hop @at, if that needs no other thread to explain it; or NULL. */
static struct ledger_cause *end_cause(const struct blame *blame, const struct path *path, size_t at)
{
	struct ledger *ledger = &blame->diagnosis->ledger;
	const struct hop *hop = &path->hops[at], *last = &path->hops[path->count - 1];

	if (hop->key.type == LINK_RUNNING)
		return ledger_cause_of(ledger, CAUSE_FUNCTION,
				       samples_function(blame->diagnosis, hop->key.who,
							samples_near(hop->timeline, path->range)));
	if (hop->key.type == LINK_MEMORY && hop->key.who)
		return ledger_cause_of(ledger, CAUSE_MEMORY, hop->key.who->cgroup);
	if (last->key.type == LINK_NETWORK)
		return ledger_cause_of(ledger, CAUSE_NETWORK, last->activity->subject);
	if (hop->key.type == LINK_QUEUED && last->key.type == LINK_QUOTA)
		return ledger_cause_of(ledger, CAUSE_QUOTA, last->key.label);
	if (hop->key.type == LINK_QUEUED)
		return rival_cause(blame, hop->key.who,
				   last->key.type == LINK_RIVAL ? last->key.who : NULL);
	switch (hop_awaited(blame, hop)) {
	case AWAITS_TIME:
		return ledger_cause_of(ledger, CAUSE_SLEEP, stack_site(hop->activity->stack).name);
	case AWAITS_IO:
		return io_cause(ledger, hop, last);
	case AWAITS_MEMORY:
		return ledger_cause_of(ledger, CAUSE_MEMORY, hop->key.who->cgroup);
	case AWAITS_CONTINUATION:
		return stop_cause(ledger, hop->activity);
	case AWAITS_KERNEL:
		if (ends_at_disk(last) || last->key.type == LINK_IO_LIMIT)
			return io_cause(ledger, hop, last);
		return ledger_cause_of(ledger, CAUSE_KERNEL, kernel_place(hop->activity->stack));
	default:
		return NULL;
	}
}

/* The first thread that the path names past hop @at: the waker or the rival. */
static struct identity *next_thread(const struct path *path, size_t at)
{
	return at + 1 < path->count ? path->hops[at + 1].key.who : NULL;
}

static void activity_note(const struct blame *blame, struct ledger_cause *cause,
			  const struct path *path, size_t at)
{
	const struct hop *hop = &path->hops[at];
	const struct identity *waker = next_thread(path, at);
	struct text *activity = hop->key.label;

	if (hop->key.type == LINK_BLOCKED)
		activity = wait_activity(blame->capture, hop_awaited(blame, hop),
					 hop->activity->stack);
	if (hop->key.type == LINK_BLOCKED && waker && waker->comm &&
	    !(waker->flags & TASK_KERNEL) && hop->activity->awaited != AWAITS_CONTINUATION) {
		AUTO_FREE char *words =
			xasprintf("%s until %s woke it", activity->bytes, waker->comm->bytes);

		activity = vocabulary_keep(blame->capture->vocabulary,
					   text_from(&blame->capture->vocabulary->pool, words));
	}
	if (hop->key.type == LINK_END)
		activity = vocabulary_word(blame->capture->vocabulary, "not being recorded");
	if (!hop->key.who)
		return;
	shares_add(&cause->culprits, hop->key.who, NULL, path->duration_ns);
	shares_add(&cause->activities, NULL, activity, path->duration_ns);

	const struct activities samples = hop->timeline ? samples_within(hop->timeline, path->range)
							: (struct activities){ 0 };

	vec_each(&samples, sample)
		shares_add(&cause->stacks, NULL, stack_named(sample->stack), 1);
}

static struct ledger_cause *passed_on_cause(struct ledger *ledger, enum cause_type type,
					    struct text *lock, struct stack *stack)
{
	struct ledger_cause *cause = ledger_cause_of(ledger, type, lock ?: stack_site(stack).name);

	cause->subject_is_site = !lock;
	return cause;
}

static void passed_on_charge(const struct blame *blame, enum cause_type type,
			     const struct path *path)
{
	const struct activity *wait = path->hops[0].activity;
	size_t at = 1;

	/* Those that were only ahead of it in the queue are no culprits. */
	while (at + 1 < path->count && hop_awaited(blame, &path->hops[at]) == AWAITS_LOCK &&
	       path->hops[at + 1].key.who)
		at++;

	const enum awaited culprits = hop_awaited(blame, &path->hops[at]);

	/* Workers that pass on the news that there is work hold nothing meanwhile. */
	if (wait->awaited == AWAITS_CONDITION &&
	    (!path->hops[at].key.who || culprits == AWAITS_CONDITION || culprits == AWAITS_LOCK ||
	     (path->hops[at].activity &&
	      stack_site(path->hops[at].activity->stack).hints & HINT_IDLE)))
		return;

	struct ledger_cause *cause = passed_on_cause(&blame->diagnosis->ledger, type, wait->subject,
						     wait->stack),
			    *end = end_cause(blame, path, at);

	cause_charge(cause, blame->episode, path->duration_ns);
	activity_note(blame, cause, path, at);
	if (!end && (culprits == AWAITS_ROOM || culprits == AWAITS_LOCK))
		end = passed_on_cause(&blame->diagnosis->ledger,
				      culprits == AWAITS_ROOM ? CAUSE_CONSUMER : CAUSE_LOCK,
				      path->hops[at].activity->subject,
				      path->hops[at].activity->stack);
	if (end && end != cause)
		cause_add_end(cause, end, path->duration_ns);
}

static void path_charge(void *context, const struct path *path)
{
	const struct blame *blame = context;
	const struct hop *first = path->hops, *last = &path->hops[path->count - 1];
	const enum awaited awaited = first->key.type == LINK_BLOCKED
					     ? (enum awaited)first->activity->awaited
					     : AWAITS_UNKNOWN;

	/* A retransmit has been charged for this. */
	if (path->count == 2 && last->key.type == LINK_NETWORK)
		return;
	if (awaited == AWAITS_LOCK || awaited == AWAITS_CONDITION)
		return passed_on_charge(blame, CAUSE_LOCK, path);
	if (awaited == AWAITS_ROOM || awaited == AWAITS_CHILD)
		return passed_on_charge(
			blame, awaited == AWAITS_ROOM ? CAUSE_CONSUMER : CAUSE_CHILD, path);

	struct ledger_cause *cause = end_cause(blame, path, 0);

	/* The source `memory` has a span of its own around such a wait. */
	if (!cause || ((cause->type == CAUSE_MEMORY || cause->type == CAUSE_DIRTY) &&
		       blame->capture->sources & SOURCE_BIT(memory)))
		return;
	cause_charge(cause, blame->episode, path->duration_ns);
	if (next_thread(path, 0))
		shares_add(&cause->culprits, next_thread(path, 0), NULL, path->duration_ns);
	if (ends_at_disk(last))
		shares_add(&cause->activities, NULL, last->key.label, path->duration_ns);
	if (first->key.type == LINK_BLOCKED)
		shares_add(&cause->stacks, NULL, stack_named(first->activity->stack),
			   path->duration_ns);
}

void wait_blame(struct diagnosis *diagnosis, const struct span *span, const struct episode *episode)
{
	struct blame blame = { diagnosis, span->capture, episode };

	if (span->duration_ns >= FOLLOWED_FROM_NS ||
	    (span_is(span, PROPERTY_BLOCKED) && offcpu_awaited(span) != AWAITS_LOCK)) {
		thread_walk(span->capture, span->task, span_range(span), path_charge, &blame);
	} else if (span_is(span, PROPERTY_BLOCKED)) {
		struct ledger_cause *cause =
			passed_on_cause(&diagnosis->ledger, CAUSE_LOCK,
					span_field(span, FIELD_lock).text, span->stack);

		cause_charge(cause, episode, span->duration_ns);
		if (offcpu_waker(span))
			shares_add(&cause->culprits, offcpu_waker(span), NULL, span->duration_ns);
	}
}

static void lock_path_charge(void *context, const struct path *path)
{
	if (path->hops->key.type == LINK_BLOCKED && path->hops->activity->awaited == AWAITS_LOCK)
		path_charge(context, path);
}

void lock_waits_blame(struct diagnosis *diagnosis, const struct span *span, struct time_range range,
		      const struct episode *episode)
{
	struct blame blame = { diagnosis, span->capture, episode };

	thread_walk(span->capture, span->task, range, lock_path_charge, &blame);
}

static void path_account(void *context, const struct path *path)
{
	const struct blame *blame = context;

	activity_note(blame, blame->cause, path, 0);
}

void thread_account(struct diagnosis *diagnosis, const struct span *span,
		    struct ledger_cause *cause)
{
	struct blame blame = { diagnosis, span->capture, NULL, cause };

	thread_walk(span->capture, span->task, span_range(span), path_account, &blame);
}
