// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/groups.h"

#include "analyze/render/values.h"
#include "base/options.h"
#include "replay/spans/frames.h"

#define INTERVAL_KEY "interval_ns"
#define BLOCK_MAX_GROUPS 1024
#define INDEX_MIN_SIZE 16

struct wanted {
	u64 interval_start_ns;
	unsigned count;
	const struct value *keys;
};

static inline bool group_matches(const struct group *group, const struct wanted *wanted)
{
	for (unsigned i = 0; i < wanted->count; i++)
		if (group->keys[i].bits != wanted->keys[i].bits ||
		    group->keys[i].form != wanted->keys[i].form)
			return false;
	return group->interval_start_ns == wanted->interval_start_ns;
}

/* Where the index has the group, or would. */
static inline u32 *index_find(const struct groups *groups, const struct wanted *wanted)
{
	u64 hash = wanted->interval_start_ns;

	for (unsigned i = 0; i < wanted->count; i++)
		hash = hash_mix(hash, wanted->keys[i].bits);
	for (size_t at = hash_spread(hash);; at++) {
		u32 *slot = &groups->index[at & (groups->index_size - 1)];

		if (!*slot || group_matches(groups->all.items[*slot - 1], wanted))
			return slot;
	}
}

static void index_grow(struct groups *groups)
{
	groups->index_size = MAX(2 * groups->index_size, INDEX_MIN_SIZE);
	free(groups->index);
	groups->index = xcalloc(groups->index_size, sizeof(u32));
	for (size_t i = 0; i < groups->all.count; i++) {
		const struct group *group = groups->all.items[i];

		*index_find(groups, &(struct wanted){ group->interval_start_ns, groups->by.count,
						      group->keys }) = (u32)i + 1;
	}
}

static __attribute__((noinline)) struct group *group_new(struct groups *groups,
							 const struct wanted *wanted)
{
	const size_t head_bytes = sizeof(struct group) + wanted->count * sizeof(struct value);
	const size_t size_bytes = (head_bytes + groups->state_bytes + 7) & ~(size_t)7;

	if (!groups->block_left) {
		groups->block_left = MIN(groups->all.count + 1, BLOCK_MAX_GROUPS);
		vec_push(&groups->blocks, xcalloc(groups->block_left, size_bytes));
	}
	if (2 * groups->all.count >= groups->index_size)
		index_grow(groups);

	struct group *group =
		(struct group *)(vec_last(&groups->blocks) + --groups->block_left * size_bytes);

	group->interval_start_ns = wanted->interval_start_ns;
	group->state = (char *)group + head_bytes;
	for (unsigned i = 0; i < wanted->count; i++)
		group->keys[i] = value_hold(wanted->keys[i]);
	vec_push(&groups->all, group);
	*index_find(groups, wanted) = (u32)groups->all.count;
	return group;
}

static inline struct group *groups_intern(struct groups *groups, const struct wanted *wanted)
{
	const u32 number = LIKELY(groups->index) ? *index_find(groups, wanted) : 0;

	return number ? groups->all.items[number - 1] : group_new(groups, wanted);
}

static inline struct value key_of(const struct groups *groups, const struct span *span,
				  unsigned index)
{
	struct value key = span_field(span, groups->by.items[index]->id);

	if (key.form == FORM_STACK)
		key.stack = stack_named(key.stack);
	return key;
}

static __attribute__((noinline)) struct group *any_find(struct groups *groups,
							const struct span *span)
{
	struct value keys[FIELD_LIST_MAX];
	struct wanted wanted = { 0, groups->by.count, keys };

	for (unsigned i = 0; i < wanted.count; i++)
		keys[i] = key_of(groups, span, i);
	if (groups->interval_ns) {
		u64 time_ns = span->start_ns - span->capture->status.start_ns;

		wanted.interval_start_ns =
			MAX(time_ns - time_ns % groups->interval_ns, groups->first_interval_ns);
	}
	return groups_intern(groups, &wanted);
}

/* Most questions have one key and no interval. A few such groups mostly take turns. */
struct group *groups_find(struct groups *groups, const struct span *span)
{
	if (groups->by.count != 1 || groups->interval_ns)
		return any_find(groups, span);

	const struct value key = key_of(groups, span, 0);
	struct group **recent =
		&groups->recent[key.bits * 0x9e3779b97f4a7c15ULL >> (64 - RECENT_GROUP_BITS)];

	if (UNLIKELY(!*recent || (*recent)->keys->bits != key.bits ||
		     (*recent)->keys->form != key.form))
		*recent = groups_with_keys(groups, 0,
					   &(struct value){ key.form, { .bits = key.bits } });
	return *recent;
}

struct group *groups_with_keys(struct groups *groups, u64 interval_start_ns,
			       const struct value *keys)
{
	return groups_intern(groups, &(struct wanted){ interval_start_ns, groups->by.count, keys });
}

struct group *groups_next_interval(struct groups *groups, const struct group *group)
{
	return groups_with_keys(groups, group->interval_start_ns + groups->interval_ns,
				group->keys);
}

void groups_move(struct groups *groups, struct adoption *adoption)
{
	vec_each(&groups->all, group)
		for (unsigned i = 0; i < groups->by.count; i++)
			value_move(adoption, &(*group)->keys[i]);
}

void groups_merge(struct groups *into, const struct groups *from,
		  void (*merge_state)(void *context, void *into, const void *from), void *context)
{
	vec_each(&from->all, group)
		merge_state(
			context,
			groups_with_keys(into, (*group)->interval_start_ns, (*group)->keys)->state,
			(*group)->state);
}

struct value group_key(const struct groups *groups, const struct group *group,
		       const struct field_info *field)
{
	for (unsigned i = 0; i < groups->by.count; i++)
		if (groups->by.items[i] == field)
			return group->keys[i];
	return NO_VALUE;
}

void groups_release(struct groups *groups, void (*release_state)(void *state))
{
	vec_each(&groups->all, slot) {
		if (release_state)
			release_state((*slot)->state);
		for (unsigned i = 0; i < groups->by.count; i++)
			value_drop((*slot)->keys[i]);
	}
	vec_release(&groups->all);
	list_release(&groups->blocks);
	free(groups->index);
	*groups = groups_like(groups);
}

int group_compare(const struct groups *groups, const struct group *a, const struct group *b)
{
	int order = COMPARE(a->interval_start_ns, b->interval_start_ns);

	for (unsigned i = 0; i < groups->by.count && !order; i++)
		order = value_compare(a->keys[i], b->keys[i]);
	return order;
}

void groups_add_columns(const struct groups *groups, struct table *table)
{
	if (groups->interval_ns)
		table_add_column(table,
				 (struct table_column){ INTERVAL_KEY, groups->interval_is_told
									      ? SHOW_DATA_ONLY
									      : SHOW_ASCENDING });
	for (unsigned i = 0; i < groups->by.count; i++)
		table_add_column(table, field_column(groups->by.items[i]));
}

void group_add_cells(const struct groups *groups, const struct group *group, struct table *table)
{
	if (groups->interval_ns)
		table_add(table, value_of(FORM_MOMENT, group->interval_start_ns));
	for (unsigned i = 0; i < groups->by.count; i++)
		table_add(table, group->keys[i]);
}

void group_write_keys(const struct groups *groups, const struct group *group, struct document *doc)
{
	if (groups->interval_ns)
		document_number(doc, INTERVAL_KEY, group->interval_start_ns);
	for (unsigned i = 0; i < groups->by.count; i++)
		document_value(doc, groups->by.items[i]->key, group->keys[i]);
}

void group_add_label(const struct groups *groups, const struct group *group, struct buffer *label)
{
	size_t start = label->count;

	if (groups->interval_ns && !groups->interval_is_told) {
		buffer_add_string(label, "from ");
		value_add_text(label, value_of(FORM_MOMENT, group->interval_start_ns));
		buffer_add_string(label, " s");
	}
	for (unsigned i = 0; i < groups->by.count; i++) {
		buffer_printf(label, "%s%s =", label->count > start ? ", " : "",
			      groups->by.items[i]->name);
		if (group->keys[i].form == FORM_STACK)
			continue;
		buffer_add_byte(label, ' ');
		value_add_text(label, group->keys[i]);
	}
}

void group_print_heading(const struct groups *groups, const struct group *group,
			 struct document *doc)
{
	AUTO_BUFFER struct buffer text = { 0 };

	group_add_label(groups, group, &text);
	if (!text.count)
		return;
	document_escaped_line(doc, STYLE_HEADING, &text);
	for (unsigned i = 0; i < groups->by.count; i++)
		if (group->keys[i].form == FORM_STACK)
			document_stack(doc, group->keys[i].stack);
}
