// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/chain.h"

#include "analyze/aggregate/history.h"
#include "replay/kinds/calls/call.h"
#include "replay/kinds/sched/sched.h"

#define CHAIN_MAX_DEPTH 24
#define CHAIN_MAX_LINKS 100000
#define LINK_MAX_FUNCTIONS 64

struct follower {
	struct history history; /* first, for the listener */
	struct chain *chain;
	const struct chain_request *request;
	struct vocabulary *vocabulary;
	u32 path[CHAIN_MAX_DEPTH]; /* the tasks on the way to the link in hand */
	size_t depth;
};

struct time_range {
	u64 from_ns, to_ns;
};

struct placed_link {
	struct link link;
	const struct link *parent;
};

static bool same_link(const void *known, const void *wanted)
{
	const struct placed_link *a = known, *b = wanted;
	const struct identity *first = a->link.who, *second = b->link.who;

	return a->parent == b->parent && a->link.type == b->link.type &&
	       a->link.label == b->link.label &&
	       (first && second ? first->tid == second->tid && first->comm == second->comm
				: first == second);
}

static struct link *link_add(struct follower *follower, struct link *parent, struct link wanted)
{
	struct chain *chain = follower->chain;
	struct placed_link key = { wanted, parent };
	u64 hash = hash_mix(hash_mix((uintptr_t)parent, (uintptr_t)wanted.label),
			    wanted.who ? wanted.who->tid : 0);
	struct link *link = map_find(&chain->links, hash, same_link, &key);

	if (!link && chain->link_count >= CHAIN_MAX_LINKS && wanted.type != LINK_END)
		return link_add(
			follower, parent,
			(struct link){
				LINK_END, NULL,
				vocabulary_word(follower->vocabulary,
						"there are too many different paths to keep"),
				wanted.total_ns });
	if (!link) {
		key.link.total_ns = 0;
		link = xmemdup(&key, sizeof(key));
		identity_hold(link->who);
		name_hold(link->label);
		map_add(&chain->links, hash, link);
		vec_push(&parent->children, link);
		chain->link_count++;
	}
	link->total_ns += wanted.total_ns;
	return link;
}

static void note_add(struct follower *follower, struct link *parent, enum link_type type,
		     const char *words, u64 duration_ns)
{
	if (duration_ns)
		link_add(follower, parent,
			 (struct link){ type, NULL, vocabulary_word(follower->vocabulary, words),
					duration_ns });
}

static u64 range_ns(struct time_range range)
{
	return range.to_ns - MIN(range.from_ns, range.to_ns);
}

static struct time_range range_within(struct time_range range, const struct activity *activity)
{
	return (struct time_range){ MAX(range.from_ns, activity->start_ns),
				    MIN(range.to_ns, activity->end_ns) };
}

static struct task *task_find(const struct follower *follower, u32 key)
{
	return key ? replay_find_task(follower->history.stage->replay, key) : NULL;
}

static void samples_add(struct link *link, const struct activities *samples,
			struct time_range range)
{
	for (size_t i = activities_after(samples, range.from_ns);
	     i < samples->count && samples->items[i].end_ns <= range.to_ns; i++) {
		struct text *name = samples->items[i].label;
		size_t at = 0;

		while (at < link->samples.count && link->samples.items[at].name != name)
			at++;
		if (at < link->samples.count)
			link->samples.items[at].count++;
		else if (name && at < LINK_MAX_FUNCTIONS)
			vec_push(&link->samples, (struct sampled_function){ name_hold(name), 1 });
	}
}

static void running_follow(struct follower *follower, struct link *parent, struct task *task,
			   struct time_range range)
{
	if (!range_ns(range))
		return;
	struct link *link = link_add(
		follower, parent,
		(struct link){ LINK_RUNNING, task->who,
			       vocabulary_word(follower->vocabulary, "running"), range_ns(range) });

	samples_add(link, &history_of(&follower->history, task)->samples, range);
}

static void queued_follow(struct follower *follower, struct link *link, u16 cpu,
			  struct time_range range)
{
	const struct activities *ran = cpu < follower->history.cpus.count
					       ? &follower->history.cpus.items[cpu]
					       : &(struct activities){ 0 };
	struct text *label = vocabulary_word(follower->vocabulary, "had the CPU");
	u64 left_ns = range_ns(range);

	for (size_t i = activities_after(ran, range.from_ns);
	     i < ran->count && ran->items[i].start_ns < range.to_ns; i++) {
		const struct task *rival = task_find(follower, ran->items[i].task);
		u64 taken_ns = MIN(range_ns(range_within(range, &ran->items[i])), left_ns);

		if (!rival || !taken_ns)
			continue;
		link_add(follower, link, (struct link){ LINK_RIVAL, rival->who, label, taken_ns });
		left_ns -= taken_ns;
	}
	note_add(follower, link, LINK_END, "no recorded task had the CPU", left_ns);
}

/* From the end backwards, since the request that completed last is the one that was waited for. */
static bool requests_follow(struct follower *follower, struct link *link, struct task *submitter,
			    struct time_range range)
{
	const struct activities *requests = &history_of(&follower->history, submitter)->requests;
	size_t first = activities_after(requests, range.from_ns),
	       end = activities_after(requests, range.to_ns);
	u64 left_ns = range_ns(range);

	if (first == requests->count || requests->items[first].start_ns >= range.to_ns)
		return false;
	for (size_t i = MIN(end + 1, requests->count); i-- > first;) {
		struct time_range served = range_within(range, &requests->items[i]);

		if (!range_ns(served))
			continue;
		link_add(follower, link,
			 (struct link){ LINK_REQUEST, NULL, requests->items[i].label,
					range_ns(served) });
		left_ns -= range_ns(served);
		range.to_ns = served.from_ns;
	}
	note_add(follower, link, LINK_REQUEST, "before and between its requests", left_ns);
	return true;
}

static void thread_follow(struct follower *follower, struct link *parent, struct task *task,
			  struct time_range range);

static void blocked_follow(struct follower *follower, struct link *link,
			   const struct activity *wait, struct time_range range)
{
	struct task *waker = task_find(follower, wait->task),
		    *submitter = task_find(follower, wait->submitter);
	bool recorded = waker && !(waker->who->flags & TASK_OUTSIDE);

	/* A thread that passes a completion on, as a journal's does, has more to tell than the
	 * request. */
	if (recorded && !(submitter && submitter != waker && waker->who->flags & TASK_KERNEL &&
			  requests_follow(follower, link, submitter, range)))
		thread_follow(follower, link, waker, range);
	if (recorded || (submitter && requests_follow(follower, link, submitter, range)) ||
	    (waker && waker->who->flags & TASK_KERNEL &&
	     requests_follow(follower, link, waker, range)))
		return;
	if (waker)
		link_add(follower, link,
			 (struct link){
				 LINK_END, waker->who,
				 vocabulary_word(follower->vocabulary,
						 "woke it, but is outside the recorded scope"),
				 range_ns(range) });
	else if (wait->waker)
		link_add(follower, link,
			 (struct link){ LINK_WAKER, NULL, wait->waker, range_ns(range) });
	else
		note_add(follower, link, LINK_END, "no wake-up was recorded", range_ns(range));
}

static void activity_follow(struct follower *follower, struct link *parent, struct task *task,
			    const struct activity *activity, struct time_range range)
{
	bool queued = activity->type == ACTIVITY_QUEUED;

	if (activity->hidden) {
		note_add(follower, parent, LINK_END, "events were lost here", range_ns(range));
		return;
	}
	if (activity->type == ACTIVITY_RUNNING) {
		running_follow(follower, parent, task, range);
		return;
	}
	struct link *link = link_add(
		follower, parent,
		(struct link){ queued ? LINK_QUEUED : LINK_BLOCKED, task->who,
			       queued ? vocabulary_word(follower->vocabulary, "waiting for a CPU")
				      : activity->label,
			       range_ns(range) });

	if (link->type == LINK_QUEUED)
		queued_follow(follower, link, activity->cpu, range);
	else if (link->type == LINK_BLOCKED)
		blocked_follow(follower, link, activity, range);
}

static const char *reason_to_stop(const struct follower *follower, const struct task *task)
{
	for (size_t i = 0; i < follower->depth; i++)
		if (follower->path[i] == task->key)
			return "the chain leads back to a thread that is already in it";
	return follower->depth == CHAIN_MAX_DEPTH ? "the chain is too long to follow further"
						  : NULL;
}

static void thread_follow(struct follower *follower, struct link *parent, struct task *task,
			  struct time_range range)
{
	const struct timeline *timeline = history_of(&follower->history, task);
	const struct activities *states = &timeline->states;
	const char *stop = reason_to_stop(follower, task);
	const char *unseen = range.from_ns < states->forgotten_ns
				     ? "that is too long ago to have been kept"
				     : "the thread had not started, or was not being recorded";

	if (stop) {
		note_add(follower, parent, LINK_END, stop, range_ns(range));
		return;
	}
	follower->path[follower->depth++] = task->key;
	for (size_t i = activities_after(states, range.from_ns);
	     i < states->count && states->items[i].start_ns < range.to_ns; i++) {
		struct time_range part = range_within(range, &states->items[i]);

		if (!range_ns(part))
			continue;
		note_add(follower, parent, LINK_END, unseen, part.from_ns - range.from_ns);
		activity_follow(follower, parent, task, &states->items[i], part);
		range.from_ns = part.to_ns;
	}
	/* It is still on its CPU, so that span has not been delivered yet. */
	u64 running_ns = MIN(
		MAX(thread_running_since_ns(follower->history.stage->replay, task), range.from_ns),
		MAX(range.to_ns, range.from_ns));

	note_add(follower, parent, LINK_END, unseen, running_ns - range.from_ns);
	running_follow(follower, parent, task, (struct time_range){ running_ns, range.to_ns });
	follower->depth--;
}

static bool is_asked(const struct chain_request *request, const struct span *span)
{
	bool listed = !request->tids->count;

	vec_each(request->tids, tid)
		listed |= identity_has_ids(span->who) && span->who->tid == *tid;
	return listed && span->duration_ns >= request->min_ns;
}

static void span_follow(void *context, const struct span *span)
{
	struct follower *follower = context;
	struct task *task = task_find(follower, span->task);
	struct link *root = &follower->chain->root;

	if (!task || !is_asked(follower->request, span) ||
	    (span->class->kind == KIND_call && call_of(span)->nested))
		return;
	follower->chain->spans++;
	root->total_ns += span->duration_ns;
	thread_follow(follower, root, task,
		      (struct time_range){ span->start_ns, span->start_ns + span->duration_ns });
}

static int link_compare(const void *left, const void *right)
{
	const struct link *a = *(struct link *const *)left, *b = *(struct link *const *)right;

	return COMPARE(b->total_ns, a->total_ns) ?: text_compare(a->label, b->label) ?: COMPARE(a->who ? a->who->tid : 0, b->who ? b->who->tid : 0);
}

static int sample_compare(const void *left, const void *right)
{
	const struct sampled_function *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: text_compare(a->name, b->name);
}

bool chain_collect(struct chain *chain, struct analysis *analysis,
		   const struct chain_request *request, struct error *err)
{
	struct follower follower = { .chain = chain,
				     .request = request,
				     .vocabulary = &analysis->vocabulary };
	const struct pass pass = { .kinds = request->kinds,
				   .context = &follower,
				   .span = span_follow,
				   .listener = &history_listener };

	if (!analysis_run(analysis, &pass, err))
		return false;
	vec_sort(&chain->root.children, link_compare);
	map_each(&chain->links, slot) {
		struct link *link = slot->value;

		vec_sort(&link->children, link_compare);
		vec_sort(&link->samples, sample_compare);
	}
	return true;
}

void chain_release(struct chain *chain)
{
	map_each(&chain->links, slot) {
		struct link *link = slot->value;

		vec_each(&link->samples, function)
			name_drop(function->name);
		vec_release(&link->samples);
		vec_release(&link->children);
		identity_drop(link->who);
		name_drop(link->label);
	}
	map_release_values(&chain->links);
	vec_release(&chain->root.children);
}
