// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/state_events.h"

#include <assert.h>

/* The end of a request or of a task can be lost, so the table needs a limit. */
#define STATE_MAX_ENTRIES (1U << 18)
#define TASK_MAX_SUBJECTS 12

/* The type of its event is EVENT_NONE while it is empty. */
struct entry {
	u64 order;
	struct event event; /* followed by room for the cells of any event of its subject */
};

struct task_entries {
	struct entry *entries[TASK_MAX_SUBJECTS];
};

struct subject {
	unsigned id; /* shared by the types of one subject; an index where it is PER_TASK */
	size_t event_bytes;
};

struct state_events {
	struct subject subjects[EVENT_TYPE_COUNT];
	struct map keyed; /* of struct entry, by the hash of subject and key */
	struct map tasks; /* of struct task_entries */
	u32 last_task;
	struct task_entries *last_entries;
	u64 order;
};

struct state_events *state_events_new(void)
{
	struct state_events *state = xcalloc(1, sizeof(*state));
	unsigned per_task = 0, others = TASK_MAX_SUBJECTS;

	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++) {
		const struct event_info *info = &event_infos[type];
		struct subject *subject = &state->subjects[type];
		unsigned first = type;

		if (!info->subject)
			continue;
		for (unsigned other = EVENT_TYPE_COUNT; --other;) {
			if (!event_infos[other].subject ||
			    strcmp(event_infos[other].subject, info->subject) != 0)
				continue;
			first = other;
			subject->event_bytes = MAX(subject->event_bytes, event_size(other));
		}
		if (first < type)
			subject->id = state->subjects[first].id;
		else
			subject->id = info->key == PER_TASK ? per_task++ : others++;
		assert(per_task <= TASK_MAX_SUBJECTS && info->key <= PER_TASK);
	}
	return state;
}

static struct entry *entry_new(const struct subject *subject)
{
	return xcalloc(1, offsetof(struct entry, event) + subject->event_bytes);
}

static void entry_clear(struct entry *entry)
{
	event_drop(&entry->event);
	entry->event.type = EVENT_NONE;
}

static void entry_set(struct state_events *state, struct entry *entry, const struct event *event)
{
	event_hold(event);
	event_drop(&entry->event);
	memcpy(&entry->event, event, event_size(event->type));
	entry->order = state->order++;
}

static void entry_free(struct entry *entry)
{
	if (entry)
		entry_clear(entry);
	free(entry);
}

static void task_entries_free(struct task_entries *task)
{
	for (size_t i = 0; task && i < TASK_MAX_SUBJECTS; i++)
		entry_free(task->entries[i]);
	free(task);
}

static void task_note(struct state_events *state, const struct event *event, bool sets)
{
	const struct subject *subject = &state->subjects[event->type];

	if (!state->last_entries || state->last_task != event->task) {
		state->last_task = event->task;
		state->last_entries = map_get(&state->tasks, event->task);
	}
	if (!state->last_entries) {
		if (!sets || state->tasks.count >= STATE_MAX_ENTRIES)
			return;
		state->last_entries = xcalloc(1, sizeof(struct task_entries));
		map_add(&state->tasks, event->task, state->last_entries);
	}
	struct entry **entry = &state->last_entries->entries[subject->id];

	if (!*entry)
		*entry = entry_new(subject);
	if (sets)
		entry_set(state, *entry, event);
	else
		entry_clear(*entry);
}

static bool same_key(const void *entry, const void *wanted)
{
	const struct event *a = &((const struct entry *)entry)->event, *b = wanted;
	const struct event_info *info = &event_infos[b->type];

	return !strcmp(event_infos[a->type].subject, info->subject) &&
	       !memcmp(event_cells(a), event_cells(b), info->key * sizeof(union cell));
}

static void keyed_note(struct state_events *state, const struct event *event, bool sets)
{
	const struct subject *subject = &state->subjects[event->type];
	size_t key_bytes = event_infos[event->type].key * sizeof(union cell);
	u64 hash = hash_mix(hash_bytes(event_cells(event), key_bytes), subject->id);
	struct entry *entry = map_find(&state->keyed, hash, same_key, event);

	if (!sets) {
		if (entry)
			entry_free(map_remove(&state->keyed, hash, entry));
		return;
	}
	if (!entry) {
		if (state->keyed.count >= STATE_MAX_ENTRIES)
			return;
		entry = entry_new(subject);
		map_add(&state->keyed, hash, entry);
	}
	entry_set(state, entry, event);
}

void state_events_note(struct state_events *state, const struct event *event)
{
	const struct event_info *info = &event_infos[event->type];

	if (info->role == STATE_ENDS_TASK) {
		task_entries_free(map_remove(&state->tasks, event->task, NULL));
		state->last_entries = NULL;
	} else if (info->key == PER_TASK) {
		task_note(state, event, info->role == STATE_SETS);
	} else {
		keyed_note(state, event, info->role == STATE_SETS);
	}
}

void state_events_note_run(struct state_events *state, struct event *const *events, u16 cpu)
{
	const struct event *last[EVENT_TYPE_COUNT];

	for (struct event *const *at = events; *at; at++)
		last[(*at)->type] = *at;
	for (struct event *event; (event = *events); events++) {
		if (last[event->type] != event && event_infos[event->type].key == PER_TASK)
			continue;
		event->cpu = cpu;
		state_events_note(state, event);
	}
}

static u64 order_of(const void *item)
{
	return CONTAINER_OF(*(const struct event *const *)item, const struct entry, event)->order;
}

static int order_compare(const void *a, const void *b)
{
	return COMPARE(order_of(a), order_of(b));
}

struct event_list state_events_list(const struct state_events *state)
{
	struct event_list list = { 0 };

	map_each(&state->keyed, slot)
		vec_push(&list, &((const struct entry *)slot->value)->event);
	map_each(&state->tasks, slot) {
		const struct task_entries *task = slot->value;

		for (size_t i = 0; i < TASK_MAX_SUBJECTS; i++)
			if (task->entries[i] && task->entries[i]->event.type)
				vec_push(&list, &task->entries[i]->event);
	}
	vec_sort(&list, order_compare);
	return list;
}

void state_events_free(struct state_events *state)
{
	map_each(&state->keyed, slot)
		entry_free(slot->value);
	map_each(&state->tasks, slot)
		task_entries_free(slot->value);
	map_release(&state->keyed);
	map_release(&state->tasks);
	free(state);
}
