// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/syscalls/descriptors.h"

static bool change_observe(void *context, struct pipeline *pipeline, struct event *event)
{
	struct descriptor_tables *tables = context;
	const struct event_descriptor *change = EVENT_AS(descriptor, event);
	struct event *table = map_get(&tables->by_task, event->task);

	if (!table)
		map_add(&tables->by_task, event->task,
			table = xcalloc(1, sizeof(struct event_descriptors)));
	union cell *slot = event_cells(table) + 2 * (change->slot % SLOT_ALONE);

	if (change->slot & SLOT_ALONE) {
		event_drop(table);
		memset(table, 0, sizeof(struct event_descriptors));
	}
	*table = *event;
	table->type = EVENT_descriptors;
	slot[0].number = change->fd;
	name_assign(&slot[1].name, change->file);
	pipeline_emit(pipeline, table);
	return false;
}

static bool task_end_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	event_free(map_remove(&((struct descriptor_tables *)context)->by_task, event->task, NULL));
	return true;
}

void descriptor_tables_observe(struct descriptor_tables *tables, struct recording *recording)
{
	recording_observe(recording, (struct observer){ EVENT_descriptor, change_observe, tables });
	recording_observe(recording, (struct observer){ EVENT_task_end, task_end_observe, tables });
}

void descriptor_tables_release(struct descriptor_tables *tables)
{
	map_each(&tables->by_task, slot)
		event_free(slot->value);
	map_release(&tables->by_task);
}
