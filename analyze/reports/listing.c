// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/listing.h"

REGISTRY_DECLARE(list_layouts, struct list_layout);

#define THREAD_FIELDS FIELD_time, FIELD_duration, FIELD_comm, FIELD_tid, FIELD_cpu

static const struct list_layout oncpu_layout = { KIND_oncpu, LIST_FIELDS(THREAD_FIELDS) };
LIST_LAYOUT(oncpu_layout);

static const struct list_layout runq_layout = { KIND_runq, LIST_FIELDS(THREAD_FIELDS) };
LIST_LAYOUT(runq_layout);

static const struct list_layout cpu_layout = {
	KIND_cpu,
	LIST_FIELDS(FIELD_time, FIELD_comm, FIELD_tid, FIELD_cpu, FIELD_object, FIELD_name),
};
LIST_LAYOUT(cpu_layout);

static const struct list_layout offcpu_layout = {
	KIND_offcpu,
	LIST_FIELDS(FIELD_time, FIELD_duration, FIELD_comm, FIELD_tid, FIELD_state, FIELD_waker,
		    FIELD_name),
};
LIST_LAYOUT(offcpu_layout);

static const struct list_layout exec_layout = {
	KIND_exec,
	LIST_FIELDS(FIELD_time, FIELD_duration, FIELD_pid, FIELD_ppid, FIELD_status, FIELD_name,
		    FIELD_args),
};
LIST_LAYOUT(exec_layout);

static const struct list_layout call_layout = {
	KIND_call,
	LIST_FIELDS(THREAD_FIELDS, FIELD_depth, FIELD_self, FIELD_name, FIELD_ret),
};
LIST_LAYOUT(call_layout);

const struct list_layout *list_layout_find(u32 kinds)
{
	registry_each(list_layouts, slot)
		if (kinds == 1U << (*slot)->kind)
			return *slot;
	return NULL;
}

struct field_list list_text_fields(u32 kinds)
{
	const struct list_layout *layout = list_layout_find(kinds);
	const enum field *fields = layout ? layout->fields : LIST_FIELDS(THREAD_FIELDS);
	u64 own = kinds_fields(kinds) & ~COMMON_FIELD_SET;
	struct field_list list = { 0 };

	for (; *fields != FIELD_COUNT; fields++)
		field_list_add(&list, *fields);
	if (layout)
		return list;
	if (kinds_several(kinds))
		field_list_add(&list, FIELD_kind);
	field_list_add(&list, FIELD_name);
	for (enum field field = 0; field < FIELD_COUNT && !kinds_several(kinds); field++)
		if (own >> field & 1 && field_info(field)->type != VALUE_STACK)
			field_list_add(&list, field);
	return list;
}
