// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/chain.h"

#include "replay/history/history.h"
#include "replay/kinds/calls/call.h"

#define CHAIN_MAX_LINKS 100000
#define LINK_MAX_FUNCTIONS 64

struct bearer {
	u64 tid, process;
};

struct follower {
	struct chains *chains;
	struct chain *chain; /* of the span that is being followed */
	VEC(struct bearer) bearers;
	const struct chain_request *request;
	struct vocabulary *vocabulary;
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
	       (a->who && b->who
			? a->who->tid == b->who->tid && a->who->process == b->who->process &&
				  a->who->comm == b->who->comm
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

static void path_add(void *context, const struct path *path)
{
	struct follower *follower = context;
	const struct hop *end = &path->hops[path->count - 1];
	struct link *link = &follower->chain->root;

	for (size_t i = 0; i < path->count && (!i || link->key.type != LINK_END); i++)
		link = link_add(follower, link, path->hops[i].key, path->duration_ns);
	if (link->key.type != LINK_RUNNING || !end->timeline)
		return;

	const struct activities samples = samples_within(end->timeline, path->range);

	vec_each(&samples, sample)
		sample_count(link, sample->label, 1);
}

static bool is_asked(const struct chain_request *request, const struct span *span)
{
	bool listed = !request->tids->count;

	vec_each(request->tids, tid)
		listed |= identity_has_ids(span->who) && span->who->tid == *tid;
	return listed && span->duration_ns >= request->min_ns;
}

/* How many other processes have had a thread with the id of @who before its own. */
static size_t bearer_number(struct follower *follower, const struct identity *who)
{
	size_t earlier = 0;

	vec_each(&follower->bearers, bearer) {
		if (bearer->tid == who->tid && bearer->process == who->process)
			return earlier;
		earlier += bearer->tid == who->tid;
	}
	vec_push(&follower->bearers, (struct bearer){ who->tid, who->process });
	return earlier;
}

static struct chain *chain_for(struct follower *follower, const struct span *span)
{
	const size_t number =
		follower->request->tids->count ? bearer_number(follower, span->who) : 0;

	if (number == follower->chains->count)
		vec_push(follower->chains,
			 xmemdup(&(struct chain){ .who = identity_hold(span->who),
						  .time_ns = span_field(span, FIELD_time).bits },
				 sizeof(struct chain)));
	return follower->chains->items[number];
}

static void span_follow(void *context, const struct span *span)
{
	struct follower *follower = context;
	const struct thread_history task = history_of_thread(span->capture, span->task);
	if (!task.key || !is_asked(follower->request, span) ||
	    (span_is(span, PROPERTY_NESTS) && call_of(span)->nested))
		return;

	follower->chain = chain_for(follower, span);
	follower->chain->spans++;
	follower->chain->root.total_ns += span->duration_ns;
	span_walk(span, path_add, follower);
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

bool chains_collect(struct chains *chains, struct analysis *analysis,
		    const struct chain_request *request, struct error *err)
{
	struct follower follower = { .chains = chains,
				     .request = request,
				     .vocabulary = &analysis->tables->vocabulary };
	const struct pass pass = {
		.kinds = request->kinds, .context = &follower, .span = span_follow, .history = true
	};

	const bool ok = analysis_run(analysis, &pass, err);

	vec_each(chains, chain)
		chain_sort(*chain);
	vec_release(&follower.bearers);
	return ok;
}

void chain_merge(struct chain *into, const struct chain *from)
{
	tree_merge(&link_type, &into->root, &from->root);
	into->spans += from->spans;
	into->link_count += from->link_count;
	chain_sort(into);
}

void chains_release(struct chains *chains)
{
	vec_each(chains, chain) {
		tree_release(&link_type, &(*chain)->root);
		identity_drop((*chain)->who);
		free(*chain);
	}
	vec_release(chains);
}
