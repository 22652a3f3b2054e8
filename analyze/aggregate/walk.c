// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/walk.h"

#include "replay/kinds/files/file_call.h"
#include "replay/kinds/sched/sched.h"
#include "replay/spans/sites.h"

#define WALK_MAX_DEPTH 24
#define SEQUEL_MAX_STATES 1000

struct walker {
	const struct capture *capture;
	path_visitor *visit;
	void *context;
	size_t depth;
	const struct span *exchange; /* the request that is being followed, or NULL */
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

static void program_follow(struct walker *walker, struct thread_history task,
			   struct time_range range)
{
	end_at(walker,
	       (struct hop){ { LINK_RUNNING, task.who, words(walker, "running") },
			     NULL,
			     task.timeline,
			     task.key },
	       range, range_ns(range));
}

static void running_follow(struct walker *walker, struct thread_history task,
			   struct time_range range)
{
	const struct activities *stalls = &task.timeline->memory;

	for (size_t i = activities_after(stalls, range.from_ns);
	     i < stalls->count && stalls->items[i].start_ns < range.to_ns; i++) {
		const struct activity *stall = &stalls->items[i];
		const struct time_range part = range_within(range, stall);

		if (!range_ns(part))
			continue;
		program_follow(walker, task, (struct time_range){ range.from_ns, part.from_ns });
		end_at(walker, (struct hop){ { LINK_MEMORY, task.who, stall->label }, stall }, part,
		       range_ns(part));
		range.from_ns = part.to_ns;
	}
	program_follow(walker, task, range);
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

		end_at(walker,
		       (struct hop){ .key = { LINK_RIVAL, rival.who, label }, .task = rival.key },
		       range, taken_ns);
		left_ns -= taken_ns;
	}

	struct link_key rest = { LINK_END, NULL, words(walker, "no recorded task had the CPU") };

	if (named.key && named.who->flags & TASK_OUTSIDE)
		rest = (struct link_key){ LINK_RIVAL, named.who, label };
	end_at(walker, (struct hop){ .key = rest }, range, left_ns);
}

static struct link_key hold_link(const struct walker *walker, enum hold_type type,
				 const struct text *disk)
{
	static const struct {
		enum link_type type;
		const char *words;
	} links[] = {
		[HOLD_LIMIT] = { LINK_IO_LIMIT, "held back by a cgroup's io.max for" },
		[HOLD_TAGS] = { LINK_TAGS, "no free request (tag) for" },
		[HOLD_SCHEDULER] = { LINK_SCHEDULER, "queued in the I/O scheduler of" },
	};
	struct vocabulary *vocabulary = walker->capture->vocabulary;
	AUTO_FREE char *label =
		xasprintf("%s %s", links[type].words, disk ? disk->bytes : "a disk");

	return (struct link_key){ links[type].type, NULL,
				  vocabulary_keep(vocabulary,
						  text_from(&vocabulary->pool, label)) };
}

static void request_follow(struct walker *walker, const struct activity *request,
			   struct time_range range)
{
	u64 left_ns = range_ns(range);

	for (size_t i = 0; request->holds && i < request->holds->count; i++) {
		const struct hold *hold = &request->holds->items[i];
		const struct time_range held = { MAX(range.from_ns, hold->from_ns),
						 MIN(range.to_ns, hold->to_ns) };
		const u64 held_ns = MIN(range_ns(held), left_ns);

		if (held_ns)
			end_at(walker,
			       (struct hop){ hold_link(walker, hold->type, hold->disk->name),
					     request },
			       held, held_ns);
		left_ns -= held_ns;
	}
	end_at(walker, (struct hop){ { LINK_REQUEST, NULL, request->label }, request }, range,
	       left_ns);
}

/* From the end backwards, since the request that completed last is the one that was waited for. */
static bool requests_follow(struct walker *walker, const struct activities *requests,
			    const struct time_range whole)
{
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
		request_follow(walker, request, served);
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

/* Returns whether the place of the wait says it all. A thread's last request shows its disk. */
static bool obstacle_follow(struct walker *walker, struct thread_history task,
			    const struct activity *wait, struct time_range range)
{
	const struct activities *requests = &task.timeline->requests;
	const struct activity *last = requests->count ? &vec_last(requests) : NULL;
	struct hop hop = { { LINK_MEMORY } };

	if (wait->obstacle == OBSTACLE_TAGS)
		hop = (struct hop){ hold_link(walker, HOLD_TAGS, last ? last->subject : NULL),
				    last };
	else if (wait->obstacle == OBSTACLE_IO_POLICY)
		hop = (struct hop){
			{ LINK_TAGS, NULL,
			  words(walker,
				"held back by write-back throttling, io.latency or io.cost") },
			last
		};
	else if (wait->obstacle == OBSTACLE_DIRTY_PAGES)
		hop.key.label = words(walker, "held back until dirty pages were written");
	else if (wait->obstacle == OBSTACLE_MEMORY_HIGH)
		hop.key.label = words(walker, "throttled by memory.high");
	else
		return false;
	end_at(walker, hop, range, range_ns(range));
	return true;
}

/* A thread's own retransmits hold it up. So does the one that brings the end of its request. */
static bool resend_applies(const struct walker *walker, u32 task, const struct activity *resend)
{
	const struct span *exchange = walker->exchange;

	return resend->task == task ||
	       (exchange && resend->subject == exchange->name &&
		resend->start_ns + resend->end_ns >= 2 * exchange->start_ns &&
		span_range(exchange).to_ns - resend->end_ns < exchange->duration_ns / 10);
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
	      requests_follow(walker, &submitter.timeline->requests, range)))
		thread_follow(walker, waker, range);
	if (recorded ||
	    (submitter.key && requests_follow(walker, &submitter.timeline->requests, range)) ||
	    (waker.key && waker.who->flags & TASK_KERNEL &&
	     requests_follow(walker, &waker.timeline->requests, range)))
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

static void socket_wait_follow(struct walker *walker, u32 task, const struct activity *wait,
			       struct time_range range)
{
	const struct activities *resends = history_of_resends(walker->capture);
	const size_t end = MIN(activities_after(resends, range.to_ns), resends->count);

	for (size_t i = activities_after(resends, range.from_ns); i < end; i++) {
		const struct activity *resend = &resends->items[i];
		const struct time_range lost = range_within(range, resend);

		if (!range_ns(lost) || !resend_applies(walker, task, resend))
			continue;
		if (range.from_ns < lost.from_ns)
			blocked_follow(walker, wait,
				       (struct time_range){ range.from_ns, lost.from_ns });
		end_at(walker, (struct hop){ { LINK_NETWORK, NULL, resend->label }, resend }, lost,
		       range_ns(lost));
		range.from_ns = lost.to_ns;
	}
	if (range_ns(range))
		blocked_follow(walker, wait, range);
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
			      activity,
			      .task = task.key };
	if (queued)
		queued_follow(walker, activity, range);
	else if (activity->awaited == AWAITS_CONTINUATION && activity->subject && activity->waker)
		end_with(walker, (struct link_key){ LINK_WAKER, NULL, activity->waker }, range);
	else if (activity->awaited == AWAITS_INPUT || activity->awaited == AWAITS_ROOM)
		socket_wait_follow(walker, task.key, activity, range);
	else if (!obstacle_follow(walker, task, activity, range))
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

static void operation_follow(struct walker *walker, const struct activities *requests,
			     struct time_range range)
{
	if (!requests->count)
		return evidence_end(walker, "no block request is known to be this operation's",
				    range);

	const u64 done_ns = MAX(MIN(vec_last(requests).end_ns, range.to_ns), range.from_ns);

	if (!requests_follow(walker, requests, (struct time_range){ range.from_ns, done_ns }))
		evidence_end(walker, "its requests were not seen",
			     (struct time_range){ range.from_ns, done_ns });
	end_with(walker,
		 (struct link_key){
			 LINK_REQUEST, NULL,
			 words(walker, "after its requests, until the program got the result") },
		 (struct time_range){ done_ns, range.to_ns });
}

void span_walk(const struct span *span, path_visitor *visit, void *context)
{
	const struct thread_history thread = history_of_thread(span->capture, span->task);
	struct walker walker = { .capture = span->capture,
				 .visit = visit,
				 .context = context,
				 .exchange = span_is(span, PROPERTY_EXCHANGE) ? span : NULL };

	if (span_operation(span))
		operation_follow(&walker, history_of_operation(span->capture, span_operation(span)),
				 span_range(span));
	else if (thread.key)
		thread_follow(&walker, thread, span_range(span));
}
