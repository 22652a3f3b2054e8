// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/groups.h"

#include "analyze/render/values.h"
#include "replay/spans/frames.h"

#define INTERVAL_KEY "interval_ns"

struct wanted {
	u64 interval_start_ns;
	unsigned count;
	const struct value *keys;
};

static inline bool group_matches(const void *value, const void *context)
{
	const struct group *group = value;
	const struct wanted *wanted = context;

	for (unsigned i = 0; i < wanted->count; i++)
		if (group->keys[i].bits != wanted->keys[i].bits ||
		    group->keys[i].form != wanted->keys[i].form)
			return false;
	return group->interval_start_ns == wanted->interval_start_ns;
}

static struct group *group_new(struct groups *groups, u64 hash, const struct wanted *wanted)
{
	size_t head_bytes = sizeof(struct group) + wanted->count * sizeof(struct value);
	struct group *group = xcalloc(1, head_bytes + groups->state_bytes);

	group->interval_start_ns = wanted->interval_start_ns;
	group->state = (char *)group + head_bytes;
	for (unsigned i = 0; i < wanted->count; i++)
		group->keys[i] = value_hold(wanted->keys[i]);
	map_add(&groups->table, hash, group);
	vec_push(&groups->all, group);
	return group;
}

static struct group *groups_intern(struct groups *groups, const struct wanted *wanted)
{
	u64 hash = wanted->interval_start_ns;

	for (unsigned i = 0; i < wanted->count; i++)
		hash = hash_mix(hash, wanted->keys[i].bits);
	return map_find(&groups->table, hash, group_matches, wanted)
		       ?: group_new(groups, hash, wanted);
}

struct group *groups_find(struct groups *groups, const struct span *span)
{
	struct value keys[FIELD_LIST_MAX];
	struct wanted wanted = { 0, groups->by.count, keys };

	for (unsigned i = 0; i < wanted.count; i++) {
		keys[i] = span_field(span, groups->by.items[i]->id);
		if (keys[i].form == FORM_STACK)
			keys[i].stack = stack_named(keys[i].stack);
	}
	if (groups->interval_ns) {
		u64 time_ns = span->start_ns - span->capture->status.start_ns;

		wanted.interval_start_ns = time_ns - time_ns % groups->interval_ns;
	}
	return groups_intern(groups, &wanted);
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
	map_release_values(&groups->table);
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
		table_add_column(table, (struct table_column){ INTERVAL_KEY, SHOW_ASCENDING });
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

	if (groups->interval_ns) {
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
