// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/state_events.h"

#include <assert.h>

/* The end of a request or of a task can be lost, so the table needs a limit. */
#define STATE_MAX_ENTRIES (1U << 18)
#define TASK_MAX_SUBJECTS 16

/* The type of its event is EVENT_NONE while it is empty. */
struct entry {
	u64 order;
	size_t room_bytes;
	struct event event; /* followed by its cells */
};

struct task_entries {
	struct entry *entries[TASK_MAX_SUBJECTS];
};

struct state_events {
	const char *task_subjects[TASK_MAX_SUBJECTS];
	u8 task_subject_of[EVENT_TYPE_COUNT]; /* for the types that are PER_TASK */
	struct map keyed; /* of struct entry, by the hash of subject and key */
	struct map tasks; /* of struct task_entries */
	u32 last_task;
	struct task_entries *last_entries;
	u64 order;
};

/* Its index, or TASK_MAX_SUBJECTS if there is no room for another. */
static unsigned task_subject(struct state_events *state, const char *subject)
{
	unsigned index = 0;

	for (; index < TASK_MAX_SUBJECTS; index++) {
		state->task_subjects[index] = state->task_subjects[index] ?: subject;
		if (!strcmp(state->task_subjects[index], subject))
			break;
	}
	return index;
}

struct state_events *state_events_new(void)
{
	struct state_events *state = xcalloc(1, sizeof(*state));

	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++)
		if (event_infos[type].key == PER_TASK) {
			state->task_subject_of[type] =
				(u8)task_subject(state, event_infos[type].subject);
			assert(state->task_subject_of[type] < TASK_MAX_SUBJECTS);
		}
	return state;
}

static void entry_clear(struct entry *entry)
{
	event_drop(&entry->event);
	entry->event.type = EVENT_NONE;
}

/* Returns @entry, or a larger one in its place. It may be NULL. */
static struct entry *entry_set(struct state_events *state, struct entry *entry,
			       const struct event *event)
{
	const size_t size_bytes = event_size(event);

	event_hold(event);
	if (LIKELY(entry))
		event_drop(&entry->event);
	if (UNLIKELY(!entry || entry->room_bytes < size_bytes)) {
		entry = xrealloc(entry, offsetof(struct entry, event) + size_bytes);
		entry->room_bytes = size_bytes;
	}
	memcpy(&entry->event, event, size_bytes);
	entry->order = state->order++;
	return entry;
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
	unsigned subject = LIKELY(event_base(event))
				   ? state->task_subject_of[event_base(event)]
				   : task_subject(state, event_info(event)->subject);

	if (subject == TASK_MAX_SUBJECTS)
		return;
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
	struct entry **entry = &state->last_entries->entries[subject];

	if (sets)
		*entry = entry_set(state, *entry, event);
	else if (*entry)
		entry_clear(*entry);
}

/* The cell that points to the table of an event of no built-in type comes before its fields. */
static const union cell *key_cells(const struct event *event)
{
	return event_cells(event) + !event_base(event);
}

u64 state_event_key(const struct event *event)
{
	const struct event_info *info = event_info(event);
	u64 hash = hash_mix(hash_bytes(info->subject, strlen(info->subject)),
			    info->key & PER_CPU ? event->cpu : 0);

	return hash_mix(hash,
			hash_bytes(key_cells(event), KEY_FIELDS(info->key) * sizeof(union cell)));
}

bool state_events_share_key(const struct event *a, const struct event *b)
{
	const struct event_info *info = event_info(b);

	return event_info(a)->key == info->key && !strcmp(event_info(a)->subject, info->subject) &&
	       (!(info->key & PER_CPU) || a->cpu == b->cpu) &&
	       !memcmp(key_cells(a), key_cells(b), KEY_FIELDS(info->key) * sizeof(union cell));
}

static bool same_key(const void *entry, const void *wanted)
{
	return state_events_share_key(&((const struct entry *)entry)->event, wanted);
}

static void keyed_note(struct state_events *state, const struct event *event, bool sets)
{
	u64 hash = state_event_key(event);
	struct entry *entry = map_find(&state->keyed, hash, same_key, event);

	if (entry)
		map_remove(&state->keyed, hash, entry);
	if (!sets)
		entry_free(entry);
	else if (state->keyed.count < STATE_MAX_ENTRIES)
		map_add(&state->keyed, hash, entry_set(state, entry, event));
}

void state_events_note(struct state_events *state, const struct event *event)
{
	const struct event_info *info = event_info(event);

	if (info->role == STATE_ENDS_TASK) {
		task_entries_free(map_remove(&state->tasks, event->task, NULL));
		state->last_entries = NULL;
	} else if (info->key == PER_TASK) {
		task_note(state, event, info->role == STATE_SETS);
	} else {
		keyed_note(state, event, info->role == STATE_SETS);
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

static int slot_order(const void *a, const void *b)
{
	const struct event *const *slot_a = *(const struct event *const *const *)a;
	const struct event *const *slot_b = *(const struct event *const *const *)b;

	return COMPARE((*slot_a)->time_ns, (*slot_b)->time_ns) ?: COMPARE(slot_a, slot_b);
}

void event_list_sort(struct event_list *list)
{
	AUTO_VEC struct event_list unsorted = TAKE_LEAVING(*list, (struct event_list){ 0 });
	AUTO_VEC VEC(const struct event **) order = { 0 };

	vec_each(&unsorted, slot)
		vec_push(&order, slot);
	vec_sort(&order, slot_order);
	vec_each(&order, slot)
		vec_push(list, **slot);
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
