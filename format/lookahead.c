// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/lookahead.h"

#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

/* Their ends can be missed, since the chunks that hold nothing else are not decoded. */
#define MAX_TASKS (1U << 18)

struct event_types lookahead_types(void)
{
	struct event_types types = { { [EVENT_NONE] = true, [EVENT_task] = true } };

	for (enum event_type type = EVENT_NONE + 1; type < EVENT_TYPE_COUNT; type++)
		types.has[type] |=
			event_column_find(&event_infos[type], "elapsed_ns", COLUMN_UINT) >= 0;
	return types;
}

static void late_offer(struct lookahead *lookahead, const struct event *event, u64 overrun_ns)
{
	const union cell *elapsed = event_elapsed(event);
	struct any_event restored;

	if (!elapsed || event->time_ns - MIN(elapsed->number, event->time_ns) >= lookahead->end_ns)
		return;

	struct event *task = map_remove(&lookahead->tasks, event->task, NULL);

	if (task)
		lookahead->take(lookahead->context, task);
	event_free(task);
	memcpy(&restored, event, event_size(event));
	restored.head.time_ns = add_saturating(event->time_ns, overrun_ns);
	event_elapsed(&restored.head)->number = add_saturating(elapsed->number, overrun_ns);
	lookahead->take(lookahead->context, &restored.head);
}

void lookahead_offer(struct lookahead *lookahead, const struct event *event)
{
	const enum event_type type = event_base(event);

	if (type == EVENT_overrun) {
		lookahead->overrun_ns = EVENT_AS(overrun, event)->by_ns;
	} else if (type == EVENT_task || type == EVENT_task_end) {
		event_free(map_remove(&lookahead->tasks, event->task, NULL));
		if (type == EVENT_task && lookahead->tasks.count < MAX_TASKS &&
		    !lookahead->knows_task(lookahead->context, event->task))
			map_add(&lookahead->tasks, event->task, event_copy(event));
	} else {
		late_offer(lookahead, event, TAKE_LEAVING(lookahead->overrun_ns, 0));
	}
}

void lookahead_release(struct lookahead *lookahead)
{
	map_each(&lookahead->tasks, slot)
		event_free(slot->value);
	map_release(&lookahead->tasks);
}
