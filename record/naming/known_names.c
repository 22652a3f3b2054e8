// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/known_names.h"

#include <pthread.h>

#include "base/units.h"
#include "record/naming/interrupt_entries.h"
#include "record/naming/wanted_texts.h"
#include "record/naming/wire_stack.h"

#define TABLE_MAX_BYTES (6 * MIB)

/* The bytes that stand for a name. Those of a kernel address are the field's own. */
struct wire_key {
	const void *bytes;
	u32 size_bytes;
	u8 form; /* or 0 for kernel addresses: a symbol's, or the several of an interrupt's stack */
};

struct known_name {
	u64 hash;
	struct name *name; /* held */
	u64 time_ns; /* of the event that it was learned from */
	struct wire_key key;
	const struct trail *trail; /* or NULL */
	size_t size_bytes;
	u64 rest[]; /* the trail, and then the key's bytes */
};

struct known_list {
	VEC_MEMBERS(struct known_name *);
};

struct table_change {
	struct known_name *entry;
	bool is_added;
};

struct table_changes {
	VEC_MEMBERS(struct table_change);
};

struct known_names {
	struct userstacks *userstacks;
	struct interrupt_entries entries;
	struct wanted_texts wanted;

	pthread_mutex_t lock;
	struct table_changes changes; /* since the round began */
	struct known_list withdrawn;
	/* These change only between two rounds, so the threads that drain read them unlocked. */
	struct map table;
	u64 mappings_known_ns; /* up to when their changes are */

	/* Only the pipeline's thread uses the rest. */
	struct map taught; /* what the table will be */
	size_t taught_bytes;
	struct known_list unused;
	bool has_kernel_names;
};

struct known_names *known_names_new(struct userstacks *userstacks)
{
	struct known_names *known = xcalloc(1, sizeof(*known));

	known->userstacks = userstacks;
	pthread_mutex_init(&known->lock, NULL);
	return known;
}

static void list_free(struct known_list *list)
{
	vec_each(list, entry) {
		name_drop((*entry)->name);
		free(*entry);
	}
	vec_release(list);
}

void known_names_free(struct known_names *known)
{
	if (!known)
		return;
	known_names_forget(known);
	vec_each(&known->changes, change)
		if (!change->is_added)
			vec_push(&known->withdrawn, change->entry);
	vec_release(&known->changes);
	map_release(&known->table);
	wanted_list_release(&known->wanted.list);
	list_free(&known->withdrawn);
	list_free(&known->unused);
	free(known);
}

/* Beside a copy, the frame pointers' addresses are not used, and are often rubbish. */
static struct wire_key key_of(const struct known_names *known, const struct event *event,
			      const u64 *field)
{
	if (WIRE_IS_ADDRESS(*field))
		return (struct wire_key){ field, sizeof(*field), 0 };

	const void *bytes = (const char *)event + WIRE_OFFSET(*field);
	const struct wire_stack *stack = bytes;

	if (WIRE_FORM(*field) != WIRE_STACK)
		return (struct wire_key){ bytes, WIRE_SIZE(*field), WIRE_FORM(*field) };

	const u32 depth = stack->flags & WIRE_STACK_IN_INTERRUPT
				  ? interrupt_entries_depth(&known->entries, stack)
				  : 0;

	if (depth)
		return (struct wire_key){ stack->addresses, depth * sizeof(u64), 0 };

	const u32 count =
		stack->kernel_count + (stack->flags & WIRE_STACK_WITH_COPY ? 1 : stack->user_count);

	return (struct wire_key){ bytes, sizeof(*stack) + count * sizeof(u64), WIRE_STACK };
}

static u64 key_hash(struct wire_key key)
{
	return hash_mix(hash_bytes(key.bytes, key.size_bytes), key.form);
}

static bool key_equals(struct wire_key a, struct wire_key b)
{
	return a.size_bytes == b.size_bytes && a.form == b.form &&
	       !memcmp(a.bytes, b.bytes, a.size_bytes);
}

/* It has no name yet. */
static struct known_name *entry_new(struct wire_key key, u64 time_ns, const struct trail *trail)
{
	const size_t key_offset = trail ? trail_bytes(trail) : 0,
		     size_bytes = sizeof(struct known_name) + key_offset + key.size_bytes;
	struct known_name *entry = xmalloc(size_bytes);

	*entry = (struct known_name){ key_hash(key), NULL, time_ns, key, NULL, size_bytes };
	entry->key.bytes = memcpy((char *)entry->rest + key_offset, key.bytes, key.size_bytes);
	if (trail)
		entry->trail = memcpy(entry->rest, trail, key_offset);
	return entry;
}

struct query {
	struct wire_key key;
	u64 hash;
	struct user_stack user; /* its count is 0 without one */
	u64 changed_ns; /* of that one's mappings: what was learned until then no longer holds */
};

/* Returns false for a stack that depends on more than its bytes and mappings. */
static bool query_make(struct query *query, const struct known_names *known,
		       const struct event *event, const u64 *field)
{
	const struct user_stack *user = &query->user;

	*query = (struct query){ key_of(known, event, field) };
	query->hash = key_hash(query->key);
	if (query->key.form == WIRE_STACK)
		query->user = wire_stack_user(query->key.bytes, WIRE_SIZE(*field), event->time_ns);
	return !user->count ||
	       !((user->copy && user->copy->script_count) ||
		 (user->sleep &&
		  userstacks_may_still_sleep(known->userstacks, user->tid, user->sleep)));
}

static bool entry_answers(const void *value, const void *wanted)
{
	const struct known_name *entry = value;
	const struct query *query = wanted;
	const struct user_stack *user = &query->user;

	return key_equals(entry->key, query->key) && entry->time_ns > query->changed_ns &&
	       (!entry->trail ||
		trail_fits(entry->trail, user->copy, user->copy_bytes - sizeof(*user->copy)));
}

static struct name *query_answer(const struct query *query, const struct map *entries)
{
	const struct known_name *entry = map_find(entries, query->hash, entry_answers, query);

	return entry ? entry->name : NULL;
}

struct name *known_names_find(void *context, const struct event *event, u64 field)
{
	struct known_names *known = context;
	struct query query;

	if (!query_make(&query, known, event, &field))
		return NULL;
	if (query.user.count)
		query.changed_ns =
			event->time_ns < known->mappings_known_ns
				? userstacks_last_change_ns(known->userstacks, query.user.pid)
				: UINT64_MAX;

	struct name *name = query_answer(&query, &known->table);

	if (UNLIKELY(!name) && query.key.form && query.key.form != WIRE_STACK &&
	    query.key.form != WIRE_LOCK)
		wanted_texts_miss(&known->wanted,
				  (struct wanted_text){ query.hash, event->time_ns, query.key.bytes,
							query.key.size_bytes, query.key.form });
	return name;
}

void known_names_round_begin(void *context)
{
	struct known_names *known = context;

	known->mappings_known_ns = userstacks_changes_peek(known->userstacks);
	pthread_mutex_lock(&known->lock);
	vec_each(&known->changes, change) {
		struct known_name *entry = change->entry;

		if (change->is_added)
			map_add(&known->table, entry->hash, entry);
		else
			vec_push(&known->withdrawn, map_remove(&known->table, entry->hash, entry));
	}
	known->changes.count = 0;
	pthread_mutex_unlock(&known->lock);
}

struct name *known_names_recall(struct known_names *known, const struct event *event, u64 field)
{
	struct query query;

	if (!query_make(&query, known, event, &field))
		return NULL;
	if (query.user.count)
		query.changed_ns = userstacks_change_before(known->userstacks, &query.user);
	return query_answer(&query, &known->taught);
}

/* Copies at one place differ in their callers, and each has an entry. */
static bool entry_is_replaced(const void *value, const void *wanted)
{
	const struct known_name *old = value, *new = wanted;

	return key_equals(old->key, new->key) &&
	       (!new->trail || (trail_bytes(old->trail) == trail_bytes(new->trail) &&
				!memcmp(old->trail, new->trail, trail_bytes(new->trail))));
}

/* Takes over the reference to @name. */
static void entry_teach(struct known_names *known, struct known_name *entry, struct name *name)
{
	entry->name = name;
	entry->size_bytes += name_weight(name);
	if (known->taught_bytes + entry->size_bytes > TABLE_MAX_BYTES)
		known_names_forget(known);

	struct known_name *old = map_find(&known->taught, entry->hash, entry_is_replaced, entry);

	if (old) {
		map_remove(&known->taught, old->hash, old);
		known->taught_bytes -= old->size_bytes;
	}
	map_add(&known->taught, entry->hash, entry);
	known->taught_bytes += entry->size_bytes;
	known->has_kernel_names |= entry->key.form == WIRE_STACK || !entry->key.form;

	pthread_mutex_lock(&known->lock);
	if (old)
		vec_push(&known->changes, (struct table_change){ old, false });
	vec_push(&known->changes, (struct table_change){ entry, true });
	pthread_mutex_unlock(&known->lock);
}

void known_names_teach(struct known_names *known, const struct event *event, u64 field,
		       struct name *name, const struct trail *trail)
{
	entry_teach(known, entry_new(key_of(known, event, &field), event->time_ns, trail),
		    name_hold(name));
}

void known_names_teach_interrupt_entry(struct known_names *known, u64 address)
{
	interrupt_entries_add(&known->entries, address);
}

void known_names_teach_wanted(struct known_names *known, text_namer *text_name, void *context)
{
	AUTO(wanted_list_release) struct wanted_list wanted = wanted_texts_take(&known->wanted);

	vec_each(&wanted, text) {
		const struct wire_key key = { text->bytes, text->size_bytes, text->form };

		entry_teach(known, entry_new(key, text->time_ns, NULL),
			    &text_name(context, key.bytes, key.size_bytes, key.form)->name);
	}
}

void known_names_forget(struct known_names *known)
{
	pthread_mutex_lock(&known->lock);
	map_each(&known->taught, slot)
		vec_push(&known->changes, (struct table_change){ slot->value, false });
	pthread_mutex_unlock(&known->lock);
	map_release(&known->taught);
	known->taught_bytes = 0;
	known->has_kernel_names = false;
}

/* A block that uses a withdrawn name was drained before that, and so comes with the next take. */
bool known_names_advance(struct known_names *known)
{
	list_free(&known->unused);
	pthread_mutex_lock(&known->lock);
	known->unused = TAKE_LEAVING(known->withdrawn, (struct known_list){ 0 });
	pthread_mutex_unlock(&known->lock);
	return known->has_kernel_names;
}
