// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/known_names.h"

#include <pthread.h>

#include "base/units.h"
#include "record/naming/wire_stack.h"

#define TABLE_MAX_BYTES (6 * MIB)

/* The bytes that stand for a name. Those of a kernel address are the field's own. */
struct wire_key {
	const void *bytes;
	u32 size_bytes;
	u8 form; /* or 0 for an address */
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

struct known_names {
	struct userstacks *userstacks;

	pthread_mutex_t lock;
	struct map taught; /* since the round began */
	struct known_list withdrawn;
	bool must_clear;
	/* These change only between two rounds, so the threads that drain read them unlocked. */
	struct map table;
	size_t table_bytes;
	u64 changes_known_ns; /* of mappings: up to when */

	/* Only the pipeline's thread uses the rest. */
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

static void entry_free(struct known_name *entry)
{
	name_drop(entry->name);
	free(entry);
}

static void list_free(struct known_list *list)
{
	vec_each(list, entry)
		entry_free(*entry);
	vec_release(list);
}

static void taught_free(struct known_names *known)
{
	map_each(&known->taught, slot)
		entry_free(slot->value);
	map_release(&known->taught);
}

static void table_withdraw(struct known_names *known)
{
	map_each(&known->table, slot)
		vec_push(&known->withdrawn, slot->value);
	map_release(&known->table);
	known->table_bytes = 0;
}

void known_names_free(struct known_names *known)
{
	if (!known)
		return;
	table_withdraw(known);
	taught_free(known);
	list_free(&known->withdrawn);
	list_free(&known->unused);
	free(known);
}

/* Beside a copy, the frame pointers' addresses are not used, and are often rubbish. */
static struct wire_key key_of(const struct event *event, const u64 *field)
{
	if (WIRE_IS_ADDRESS(*field))
		return (struct wire_key){ field, sizeof(*field), 0 };

	const void *bytes = (const char *)event + WIRE_OFFSET(*field);
	const struct wire_stack *stack = bytes;

	if (WIRE_FORM(*field) != WIRE_STACK)
		return (struct wire_key){ bytes, WIRE_SIZE(*field), WIRE_FORM(*field) };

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

	*query = (struct query){ key_of(event, field) };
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

struct name *known_names_find(const void *context, const struct event *event, u64 field)
{
	const struct known_names *known = context;
	struct query query;

	if (!query_make(&query, known, event, &field))
		return NULL;
	if (query.user.count)
		query.changed_ns =
			event->time_ns < known->changes_known_ns
				? userstacks_last_change_ns(known->userstacks, query.user.pid)
				: UINT64_MAX;
	return query_answer(&query, &known->table);
}

/* Copies at one place differ in their callers, and each has an entry. */
static bool entry_is_replaced(const void *value, const void *wanted)
{
	const struct known_name *old = value, *new = wanted;

	return key_equals(old->key, new->key) &&
	       (!new->trail || (trail_bytes(old->trail) == trail_bytes(new->trail) &&
				!memcmp(old->trail, new->trail, trail_bytes(new->trail))));
}

/* Takes out the entry that @new replaces, if there is one. */
static struct known_name *replaced_remove(struct map *entries, const struct known_name *new)
{
	const struct known_name *old = map_find(entries, new->hash, entry_is_replaced, new);

	return old ? map_remove(entries, old->hash, old) : NULL;
}

static void table_add(struct known_names *known, struct known_name *entry)
{
	struct known_name *old = replaced_remove(&known->table, entry);

	if (old) {
		known->table_bytes -= old->size_bytes;
		vec_push(&known->withdrawn, old);
	}
	if (known->table_bytes + entry->size_bytes > TABLE_MAX_BYTES)
		table_withdraw(known);
	map_add(&known->table, entry->hash, entry);
	known->table_bytes += entry->size_bytes;
}

void known_names_round_begin(void *context)
{
	struct known_names *known = context;
	const u64 changes_known_ns = userstacks_changes_peek(known->userstacks);

	pthread_mutex_lock(&known->lock);
	known->changes_known_ns = changes_known_ns;
	if (TAKE_LEAVING(known->must_clear, false))
		table_withdraw(known);
	map_each(&known->taught, slot)
		table_add(known, slot->value);
	map_release(&known->taught);
	pthread_mutex_unlock(&known->lock);
}

struct name *known_names_recall(struct known_names *known, const struct event *event, u64 field)
{
	struct query query;

	if (!query_make(&query, known, event, &field))
		return NULL;
	if (query.user.count)
		query.changed_ns = userstacks_change_before(known->userstacks, &query.user);
	pthread_mutex_lock(&known->lock);

	struct name *name = (known->must_clear ? NULL : query_answer(&query, &known->table))
				    ?: query_answer(&query, &known->taught);

	pthread_mutex_unlock(&known->lock);
	return name;
}

void known_names_teach(struct known_names *known, const struct event *event, u64 field,
		       struct name *name, const struct trail *trail)
{
	const struct wire_key key = key_of(event, &field);
	const u64 hash = key_hash(key);
	const size_t key_offset = trail ? trail_bytes(trail) : 0;
	struct known_name *entry = xmalloc(sizeof(*entry) + key_offset + key.size_bytes);

	*entry = (struct known_name){ hash, name_hold(name), event->time_ns, key };
	entry->size_bytes = sizeof(*entry) + key_offset + key.size_bytes + name_weight(name);
	entry->key.bytes = memcpy((char *)entry->rest + key_offset, key.bytes, key.size_bytes);
	if (trail)
		entry->trail = memcpy(entry->rest, trail, key_offset);
	pthread_mutex_lock(&known->lock);

	struct known_name *old = replaced_remove(&known->taught, entry);

	map_add(&known->taught, hash, entry);
	pthread_mutex_unlock(&known->lock);
	if (old)
		entry_free(old);
	known->has_kernel_names |= key.form == WIRE_STACK || !key.form;
}

void known_names_forget(struct known_names *known)
{
	known->has_kernel_names = false;
	pthread_mutex_lock(&known->lock);
	taught_free(known);
	known->must_clear = true;
	pthread_mutex_unlock(&known->lock);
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
