// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/chain.h"

#include "replay/history/history.h"
#include "replay/kinds/calls/call.h"

#define CHAIN_MAX_DEPTH 24
#define CHAIN_MAX_LINKS 100000
#define LINK_MAX_FUNCTIONS 64

struct follower {
	const struct capture *capture;
	struct chain *chain;
	const struct chain_request *request;
	struct vocabulary *vocabulary;
	u32 path[CHAIN_MAX_DEPTH]; /* the tasks on the way to the link in hand */
	size_t depth;
};

struct time_range {
	u64 from_ns, to_ns;
};

static u64 link_hash(const void *key)
{
	const struct link_key *link = key;

	return hash_mix((uintptr_t)link->label, link->who ? link->who->tid : 0);
}

static bool link_equals(const void *key, const void *other)
{
	const struct link_key *a = key, *b = other;

	return a->type == b->type && a->label == b->label &&
	       (a->who && b->who ? a->who->tid == b->who->tid && a->who->comm == b->who->comm
				 : a->who == b->who);
}

static void link_hold(const void *key)
{
	identity_hold(((const struct link_key *)key)->who);
	name_hold(((const struct link_key *)key)->label);
}

static void sample_count(struct link *link, struct text *name, u64 count)
{
	vec_each(&link->samples, function)
		if (function->name == name) {
			function->count += count;
			return;
		}
	if (name && link->samples.count < LINK_MAX_FUNCTIONS)
		vec_push(&link->samples, (struct sampled_function){ name_hold(name), count });
}

static void link_merge(void *into, const void *from)
{
	const struct link *other = from;

	((struct link *)into)->total_ns += other->total_ns;
	vec_each(&other->samples, function)
		sample_count(into, function->name, function->count);
}

static void link_release(void *node)
{
	struct link *link = node;

	vec_each(&link->samples, function)
		name_drop(function->name);
	vec_release(&link->samples);
	identity_drop(link->key.who);
	name_drop(link->key.label);
}

static const struct tree_type link_type = {
	TREE_LAYOUT(struct link, key), link_hash, link_equals, link_hold, link_merge, link_release
};

static struct link *link_add(struct follower *follower, struct link *parent, struct link_key key,
			     u64 duration_ns)
{
	const size_t earlier = parent->children.count;

	if (follower->chain->link_count >= CHAIN_MAX_LINKS && key.type != LINK_END &&
	    !tree_find(&link_type, parent, &key))
		key = (struct link_key){ LINK_END, NULL,
					 vocabulary_word(
						 follower->vocabulary,
						 "there are too many different paths to keep") };

	struct link *link = tree_child(&link_type, parent, &key);

	follower->chain->link_count += parent->children.count - earlier;
	link->total_ns += duration_ns;
	return link;
}

static void note_add(struct follower *follower, struct link *parent, enum link_type type,
		     const char *words, u64 duration_ns)
{
	if (duration_ns)
		link_add(follower, parent,
			 (struct link_key){ type, NULL,
					    vocabulary_word(follower->vocabulary, words) },
			 duration_ns);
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

static void samples_add(struct link *link, const struct activities *samples,
			struct time_range range)
{
	for (size_t i = activities_after(samples, range.from_ns);
	     i < samples->count && samples->items[i].end_ns <= range.to_ns; i++)
		sample_count(link, samples->items[i].label, 1);
}

static void running_follow(struct follower *follower, struct link *parent,
			   struct thread_history task, struct time_range range)
{
	if (!range_ns(range))
		return;
	struct link *link =
		link_add(follower, parent,
			 (struct link_key){ LINK_RUNNING, task.who,
					    vocabulary_word(follower->vocabulary, "running") },
			 range_ns(range));

	samples_add(link, &task.timeline->samples, range);
}

static void queued_follow(struct follower *follower, struct link *link, u16 cpu,
			  struct time_range range)
{
	const struct activities *ran = history_of_cpu(follower->capture, cpu);
	struct text *label = vocabulary_word(follower->vocabulary, "had the CPU");
	u64 left_ns = range_ns(range);

	for (size_t i = activities_after(ran, range.from_ns);
	     i < ran->count && ran->items[i].start_ns < range.to_ns; i++) {
		const struct thread_history rival =
			history_of_thread(follower->capture, ran->items[i].task);
		u64 taken_ns = MIN(range_ns(range_within(range, &ran->items[i])), left_ns);

		if (!rival.key || !taken_ns)
			continue;
		link_add(follower, link, (struct link_key){ LINK_RIVAL, rival.who, label },
			 taken_ns);
		left_ns -= taken_ns;
	}
	note_add(follower, link, LINK_END, "no recorded task had the CPU", left_ns);
}

/* From the end backwards, since the request that completed last is the one that was waited for. */
static bool requests_follow(struct follower *follower, struct link *link,
			    struct thread_history submitter, struct time_range range)
{
	const struct activities *requests = &submitter.timeline->requests;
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
			 (struct link_key){ LINK_REQUEST, NULL, requests->items[i].label },
			 range_ns(served));
		left_ns -= range_ns(served);
		range.to_ns = served.from_ns;
	}
	note_add(follower, link, LINK_REQUEST, "before and between its requests", left_ns);
	return true;
}

static void thread_follow(struct follower *follower, struct link *parent,
			  struct thread_history task, struct time_range range);

static void blocked_follow(struct follower *follower, struct link *link,
			   const struct activity *wait, struct time_range range)
{
	const struct thread_history waker = history_of_thread(follower->capture, wait->task);
	const struct thread_history submitter =
		history_of_thread(follower->capture, wait->submitter);
	bool recorded = waker.key && !(waker.who->flags & TASK_OUTSIDE);

	/* A thread that passes a completion on, as a journal's does, has more to tell than the
	 * request. */
	if (recorded &&
	    !(submitter.key && submitter.key != waker.key && waker.who->flags & TASK_KERNEL &&
	      requests_follow(follower, link, submitter, range)))
		thread_follow(follower, link, waker, range);
	if (recorded || (submitter.key && requests_follow(follower, link, submitter, range)) ||
	    (waker.key && waker.who->flags & TASK_KERNEL &&
	     requests_follow(follower, link, waker, range)))
		return;
	if (waker.key)
		link_add(follower, link,
			 (struct link_key){
				 LINK_END, waker.who,
				 vocabulary_word(follower->vocabulary,
						 "woke it, but is outside the recorded scope") },
			 range_ns(range));
	else if (wait->waker)
		link_add(follower, link, (struct link_key){ LINK_WAKER, NULL, wait->waker },
			 range_ns(range));
	else
		note_add(follower, link, LINK_END, "no wake-up was recorded", range_ns(range));
}

static void activity_follow(struct follower *follower, struct link *parent,
			    struct thread_history task, const struct activity *activity,
			    struct time_range range)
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
	struct link *link =
		link_add(follower, parent,
			 (struct link_key){
				 queued ? LINK_QUEUED : LINK_BLOCKED, task.who,
				 queued ? vocabulary_word(follower->vocabulary, "waiting for a CPU")
					: activity->label },
			 range_ns(range));

	if (link->key.type == LINK_QUEUED)
		queued_follow(follower, link, activity->cpu, range);
	else if (link->key.type == LINK_BLOCKED)
		blocked_follow(follower, link, activity, range);
}

static const char *reason_to_stop(const struct follower *follower, struct thread_history task)
{
	for (size_t i = 0; i < follower->depth; i++)
		if (follower->path[i] == task.key)
			return "the chain leads back to a thread that is already in it";
	return follower->depth == CHAIN_MAX_DEPTH ? "the chain is too long to follow further"
						  : NULL;
}

static void thread_follow(struct follower *follower, struct link *parent,
			  struct thread_history task, struct time_range range)
{
	const struct timeline *timeline = task.timeline;
	const struct activities *states = &timeline->states;
	const char *stop = reason_to_stop(follower, task);
	const char *unseen = range.from_ns < states->forgotten_ns
				     ? "that is too long ago to have been kept"
				     : "the thread had not started, or was not being recorded";

	if (stop) {
		note_add(follower, parent, LINK_END, stop, range_ns(range));
		return;
	}
	follower->path[follower->depth++] = task.key;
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
	u64 running_ns =
		MIN(MAX(task.running_since_ns, range.from_ns), MAX(range.to_ns, range.from_ns));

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
	const struct thread_history task = history_of_thread(span->capture, span->task);
	struct link *root = &follower->chain->root;

	if (!task.key || !is_asked(follower->request, span) ||
	    (span_is(span, PROPERTY_NESTS) && call_of(span)->nested))
		return;
	follower->capture = span->capture;
	follower->chain->spans++;
	root->total_ns += span->duration_ns;
	thread_follow(follower, root, task,
		      (struct time_range){ span->start_ns, span->start_ns + span->duration_ns });
}

static int link_compare(const void *left, const void *right, void *context UNUSED)
{
	const struct link *a = *(struct link *const *)left, *b = *(struct link *const *)right;

	return COMPARE(b->total_ns, a->total_ns) ?: text_compare(a->key.label, b->key.label) ?: COMPARE(a->key.who ? a->key.who->tid : 0, b->key.who ? b->key.who->tid : 0);
}

static int sample_compare(const void *left, const void *right)
{
	const struct sampled_function *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: text_compare(a->name, b->name);
}

static void chain_sort(struct chain *chain)
{
	AUTO_VEC struct tree_nodes links = tree_list(&chain->root);

	tree_sort(&chain->root, link_compare, NULL);
	vec_each(&links, link)
		vec_sort(&((struct link *)*link)->samples, sample_compare);
}

bool chain_collect(struct chain *chain, struct analysis *analysis,
		   const struct chain_request *request, struct error *err)
{
	struct follower follower = { .chain = chain,
				     .request = request,
				     .vocabulary = &analysis->tables->vocabulary };
	const struct pass pass = {
		.kinds = request->kinds, .context = &follower, .span = span_follow, .history = true
	};

	if (!analysis_run(analysis, &pass, err))
		return false;
	chain_sort(chain);
	return true;
}

void chain_merge(struct chain *into, const struct chain *from)
{
	tree_merge(&link_type, &into->root, &from->root);
	into->spans += from->spans;
	into->link_count += from->link_count;
	chain_sort(into);
}

void chain_release(struct chain *chain)
{
	tree_release(&link_type, &chain->root);
}
