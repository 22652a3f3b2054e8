// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/walk.h"

#include "replay/kinds/sched/sched.h"
#include "replay/spans/sites.h"

#define WALK_MAX_DEPTH 24
#define SEQUEL_MAX_STATES 1000

struct walker {
	const struct capture *capture;
	path_visitor *visit;
	void *context;
	size_t depth;
	u32 tasks[WALK_MAX_DEPTH]; /* whose waits the hops are */
	struct hop hops[WALK_MAX_DEPTH + 1];
};

static struct text *words(const struct walker *walker, const char *text)
{
	return vocabulary_word(walker->capture->vocabulary, text);
}

static void end_at(struct walker *walker, struct hop hop, struct time_range range, u64 duration_ns)
{
	walker->hops[walker->depth] = hop;
	if (duration_ns)
		walker->visit(walker->context, &(struct path){ walker->hops, walker->depth + 1,
							       range, duration_ns });
}

static void end_with(struct walker *walker, struct link_key key, struct time_range range)
{
	end_at(walker, (struct hop){ .key = key }, range, range_ns(range));
}

static void evidence_end(struct walker *walker, const char *why, struct time_range range)
{
	if (range_ns(range))
		end_with(walker, (struct link_key){ LINK_END, NULL, words(walker, why) }, range);
}

static struct time_range range_within(struct time_range range, const struct activity *activity)
{
	return (struct time_range){ MAX(range.from_ns, activity->start_ns),
				    MIN(range.to_ns, activity->end_ns) };
}

struct activities samples_within(const struct timeline *timeline, struct time_range range)
{
	const size_t first = activities_after(&timeline->samples, range.from_ns),
		     end = activities_after(&timeline->samples, range.to_ns);

	return first < end ? (struct activities){ timeline->samples.items + first, end - first }
			   : (struct activities){ 0 };
}

static void running_follow(struct walker *walker, struct thread_history task,
			   struct time_range range)
{
	end_at(walker,
	       (struct hop){
		       { LINK_RUNNING, task.who, words(walker, "running") }, NULL, task.timeline },
	       range, range_ns(range));
}

/* A scoped capture has only the name of a rival outside it, for the part that its own leave. */
static void queued_follow(struct walker *walker, const struct activity *wait,
			  struct time_range range)
{
	const struct activities *ran = history_of_cpu(walker->capture, wait->cpu);
	const struct thread_history named = history_of_thread(walker->capture, wait->task);
	struct text *label = words(walker, "had the CPU");
	u64 left_ns = range_ns(range);

	if (wait->label)
		return end_with(walker, (struct link_key){ LINK_QUOTA, NULL, wait->label }, range);
	for (size_t i = activities_after(ran, range.from_ns);
	     i < ran->count && ran->items[i].start_ns < range.to_ns; i++) {
		const struct thread_history rival =
			history_of_thread(walker->capture, ran->items[i].task);
		const u64 taken_ns =
			rival.key ? MIN(range_ns(range_within(range, &ran->items[i])), left_ns) : 0;

		end_at(walker, (struct hop){ .key = { LINK_RIVAL, rival.who, label } }, range,
		       taken_ns);
		left_ns -= taken_ns;
	}

	struct link_key rest = { LINK_END, NULL, words(walker, "no recorded task had the CPU") };

	if (named.key && named.who->flags & TASK_OUTSIDE)
		rest = (struct link_key){ LINK_RIVAL, named.who, label };
	end_at(walker, (struct hop){ .key = rest }, range, left_ns);
}

/* From the end backwards, since the request that completed last is the one that was waited for. */
static bool requests_follow(struct walker *walker, struct thread_history submitter,
			    const struct time_range whole)
{
	const struct activities *requests = &submitter.timeline->requests;
	size_t first = activities_after(requests, whole.from_ns),
	       end = activities_after(requests, whole.to_ns);
	struct time_range range = whole;
	u64 left_ns = range_ns(range);

	if (first == requests->count || requests->items[first].start_ns >= range.to_ns)
		return false;
	for (size_t i = MIN(end + 1, requests->count); i-- > first;) {
		const struct activity *request = &requests->items[i];
		struct time_range served = range_within(range, request);

		if (!range_ns(served))
			continue;
		end_at(walker, (struct hop){ { LINK_REQUEST, NULL, request->label }, request },
		       served, range_ns(served));
		left_ns -= range_ns(served);
		range.to_ns = served.from_ns;
	}
	end_at(walker,
	       (struct hop){
		       { LINK_REQUEST, NULL, words(walker, "before and between its requests") },
		       &requests->items[first] },
	       whole, left_ns);
	return true;
}

/* A wait for a lock that times out and starts again is ended by whoever ends the last of them. */
static const struct activity *wait_sequel(const struct activities *states,
					  const struct activity *wait)
{
	const struct activity *end =
		wait + MIN(states->items + states->count - wait, SEQUEL_MAX_STATES);

	for (const struct activity *next = wait; next < end && !wait->task; next++) {
		if (next->type != ACTIVITY_BLOCKED)
			continue;
		if (next->awaited != AWAITS_LOCK || next->subject != wait->subject ||
		    stack_site(next->stack).name != stack_site(wait->stack).name)
			break;
		if (next->task)
			return next;
	}
	return wait;
}

static void thread_follow(struct walker *walker, struct thread_history task,
			  struct time_range range);

// NOLINTBEGIN(misc-no-recursion): as deep as WALK_MAX_DEPTH
static void blocked_follow(struct walker *walker, const struct activity *wait,
			   struct time_range range)
{
	const struct thread_history waker = history_of_thread(walker->capture, wait->task);
	const struct thread_history submitter = history_of_thread(walker->capture, wait->submitter);
	bool recorded = waker.key && !(waker.who->flags & TASK_OUTSIDE);

	/* A thread that passes a completion on, as a journal's does, has more to tell than the
	 * request. */
	if (recorded &&
	    !(submitter.key && submitter.key != waker.key && waker.who->flags & TASK_KERNEL &&
	      requests_follow(walker, submitter, range)))
		thread_follow(walker, waker, range);
	if (recorded || (submitter.key && requests_follow(walker, submitter, range)) ||
	    (waker.key && waker.who->flags & TASK_KERNEL && requests_follow(walker, waker, range)))
		return;
	if (waker.key)
		end_with(walker,
			 (struct link_key){
				 LINK_END, waker.who,
				 words(walker, "woke it, but is outside the recorded scope") },
			 range);
	else if (wait->waker)
		end_with(walker, (struct link_key){ LINK_WAKER, NULL, wait->waker }, range);
	else
		evidence_end(walker, "no wake-up was recorded", range);
}

static void activity_follow(struct walker *walker, struct thread_history task,
			    const struct activity *activity, struct time_range range)
{
	const bool queued = activity->type == ACTIVITY_QUEUED;

	if (activity->hidden)
		return evidence_end(walker, "events were lost here", range);
	if (activity->type == ACTIVITY_RUNNING)
		return running_follow(walker, task, range);
	walker->tasks[walker->depth] = task.key;
	walker->hops[walker->depth++] =
		(struct hop){ { queued ? LINK_QUEUED : LINK_BLOCKED, task.who,
				queued ? words(walker, "waiting for a CPU") : activity->label },
			      activity };
	if (queued)
		queued_follow(walker, activity, range);
	else if (activity->awaited == AWAITS_CONTINUATION && activity->subject && activity->waker)
		end_with(walker, (struct link_key){ LINK_WAKER, NULL, activity->waker }, range);
	else
		blocked_follow(walker, wait_sequel(&task.timeline->states, activity), range);
	walker->depth--;
}

static const char *reason_to_stop(const struct walker *walker, struct thread_history task)
{
	for (size_t i = 0; i < walker->depth; i++)
		if (walker->tasks[i] == task.key)
			return "the chain leads back to a thread that is already in it";
	return walker->depth == WALK_MAX_DEPTH ? "the chain is too long to follow further" : NULL;
}

static void thread_follow(struct walker *walker, struct thread_history task,
			  struct time_range range)
{
	const struct activities *states = &task.timeline->states;
	const char *stop = reason_to_stop(walker, task);
	const char *unseen = range.from_ns < states->forgotten_ns
				     ? "that is too long ago to have been kept"
				     : "the thread had not started, or was not being recorded";

	if (stop)
		return evidence_end(walker, stop, range);
	for (size_t i = activities_after(states, range.from_ns);
	     i < states->count && states->items[i].start_ns < range.to_ns; i++) {
		struct time_range part = range_within(range, &states->items[i]);

		if (!range_ns(part))
			continue;
		evidence_end(walker, unseen, (struct time_range){ range.from_ns, part.from_ns });
		activity_follow(walker, task, &states->items[i], part);
		range.from_ns = part.to_ns;
	}

	/* It is still on its CPU, so that span has not been delivered yet. */
	u64 running_ns =
		MIN(MAX(task.running_since_ns, range.from_ns), MAX(range.to_ns, range.from_ns));

	evidence_end(walker, unseen, (struct time_range){ range.from_ns, running_ns });
	running_follow(walker, task, (struct time_range){ running_ns, range.to_ns });
}
// NOLINTEND(misc-no-recursion)

void thread_walk(const struct capture *capture, u32 task, struct time_range range,
		 path_visitor *visit, void *context)
{
	const struct thread_history thread = history_of_thread(capture, task);
	struct walker walker = { .capture = capture, .visit = visit, .context = context };

	if (thread.key)
		thread_follow(&walker, thread, range);
}
