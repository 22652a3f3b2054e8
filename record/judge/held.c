// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/judge/held.h"

#include "base/units.h"

#define HELD_MAX_BYTES (128 * MIB)

struct held_event {
	struct held_event *previous, *next;
	struct held_event *earlier_in_group;
	struct group *group; /* NULL once it is to be kept */
	enum held_role role;
	struct event event; /* its cells follow */
};

static size_t held_size(const struct event *event)
{
	return offsetof(struct held_event, event) + event_size(event);
}

static void held_remove(struct held_events *held, struct held_event *entry)
{
	*(entry->previous ? &entry->previous->next : &held->first) = entry->next;
	*(entry->next ? &entry->next->previous : &held->last) = entry->previous;
	held->size_bytes -= held_size(&entry->event);
	event_drop(&entry->event);
	free(entry);
}

void held_add(struct held_events *held, struct group *group, const struct event *event,
	      enum held_role role)
{
	if (group && group->verdict == VERDICT_DROP)
		return;
	struct held_event *entry = xmalloc(held_size(event));

	*entry = (struct held_event){ held->last, .role = role };
	memcpy(&entry->event, event, event_size(event));
	event_hold(event);
	if (group && !group->verdict) {
		entry->group = group;
		entry->earlier_in_group = TAKE_LEAVING(group->events, entry);
	}
	*(held->last ? &held->last->next : &held->first) = entry;
	held->last = entry;
	held->size_bytes += held_size(event);
}

struct event *group_first_event(const struct group *group)
{
	struct held_event *entry = group->events;

	while (entry && entry->earlier_in_group)
		entry = entry->earlier_in_group;
	return entry ? &entry->event : NULL;
}

struct group *group_open(const struct event *first, struct group *parent, bool tested)
{
	struct group *group = xmalloc(sizeof(*group));

	*group = (struct group){ .may_match = tested,
				 .is_open = true,
				 .has_parent = parent && !parent->verdict,
				 .task = first->task,
				 .opened_ns = first->time_ns };
	if (group->has_parent)
		vec_push(&parent->children, group);
	else if (parent && parent->verdict == VERDICT_KEEP)
		group->verdict = VERDICT_KEEP;
	else if (!tested)
		group->verdict = VERDICT_DROP;
	return group;
}

/* Gives it its verdict if that is now known, and frees it if nothing needs it any more. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as spans nest in one thread
static void group_settle(struct held_events *held, struct group *group)
{
	if (!group->verdict && (group->has_matched || (!group->may_match && !group->has_parent))) {
		group->verdict = group->has_matched ? VERDICT_KEEP : VERDICT_DROP;
		for (struct held_event *entry; (entry = group->events);) {
			group->events = entry->earlier_in_group;
			entry->group = NULL;
			if (group->verdict == VERDICT_DROP)
				held_remove(held, entry);
		}
		vec_each(&group->children, child) {
			(*child)->has_parent = false;
			(*child)->has_matched |= group->has_matched;
			group_settle(held, *child);
		}
		vec_release(&group->children);
	}
	if (!group->is_open && !group->has_parent)
		free(group);
}

void group_match(struct held_events *held, struct group *group)
{
	group->has_matched |= group->may_match;
	group->is_forced = false;
	group_settle(held, group);
}

void group_close(struct held_events *held, struct group *group, bool matched)
{
	group->has_matched |= matched && group->may_match;
	held->forced += group->is_forced && !matched;
	group->is_open = group->may_match = false;
	group_settle(held, group);
}

static struct held_event *twin_of(const struct held_event *entry)
{
	struct held_event *next = entry->next;

	return entry->role == HELD_ENDING && next && next->role == HELD_TWIN &&
			       next->event.task == entry->event.task &&
			       next->event.time_ns == entry->event.time_ns
		       ? next
		       : NULL;
}

static void first_write(struct held_events *held)
{
	struct held_event *entry = held->first;
	const struct event *event = &entry->event;
	const bool begins_nothing = event->type == EVENT_switch_out &&
				    EVENT_AS(switch_out, event)->state == THREAD_UNSEEN;

	if (entry->role != HELD_PLACE && !twin_of(entry))
		held->write(held->context, event);
	if (entry->role == HELD_ENDING && !twin_of(entry) && !begins_nothing)
		held->write(held->context, MAKE_EVENT(switch_out, event->time_ns, event->cpu,
						      event->task, .state = THREAD_UNSEEN));
	held_remove(held, entry);
}

u64 held_advance(struct held_events *held, u64 overdue_ns)
{
	while (held->first) {
		const struct held_event *twin = twin_of(held->first);
		struct group *awaited = held->first->group ?: twin ? twin->group : NULL;

		if (!awaited) {
			first_write(held);
			continue;
		}
		if (held->first->event.time_ns >= overdue_ns && held->size_bytes <= HELD_MAX_BYTES)
			return held->first->event.time_ns;
		awaited->has_matched = awaited->is_forced = true;
		group_settle(held, awaited);
	}
	return UINT64_MAX;
}
