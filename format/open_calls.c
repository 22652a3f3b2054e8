// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/open_calls.h"

#define MAX_DEPTH 1024

struct entries {
	VEC_MEMBERS(struct event *);
};

static void entries_truncate(struct entries *entries, u64 depth)
{
	while (entries->count &&
	       CALL_DEPTH(EVENT_AS(call_enter, vec_last(entries))->level) >= depth)
		event_free(entries->items[--entries->count]);
}

static void entries_free(struct entries *entries)
{
	if (!entries)
		return;
	entries_truncate(entries, 0);
	vec_release(entries);
	free(entries);
}

static void call_note(struct open_calls *calls, const struct event *event)
{
	const u64 level = EVENT_AS(call_enter, event)->level, context = CALL_CONTEXT(level);
	const u64 key = context == CONTEXT_TASK ? event->task : context << 32 | event->cpu;
	struct entries *entries = map_get(&calls->stacks, key);

	if (entries)
		entries_truncate(entries, CALL_DEPTH(level));
	if (event_base(event) != EVENT_call_enter || CALL_DEPTH(level) > MAX_DEPTH)
		return;
	if (!entries) {
		entries = xcalloc(1, sizeof(*entries));
		map_add(&calls->stacks, key, entries);
	}
	vec_push(entries, event_copy(event));
}

void open_calls_note(struct open_calls *calls, const struct event *event)
{
	const enum event_type type = event_base(event);

	if (type == EVENT_task_end)
		entries_free(map_remove(&calls->stacks, event->task, NULL));
	else if (event_is_of_call(type))
		call_note(calls, event);
}

struct event_list open_calls_list(const struct open_calls *calls)
{
	struct event_list list = { 0 };

	map_each(&calls->stacks, slot)
		vec_each((const struct entries *)slot->value, entry)
			vec_push(&list, *entry);
	return list;
}

void open_calls_release(struct open_calls *calls)
{
	map_each(&calls->stacks, slot)
		entries_free(slot->value);
	map_release(&calls->stacks);
}
