// SPDX-License-Identifier: GPL-2.0-or-later
/* Work items. An interrupt's time inside one is counted once, as the interrupt's. */
#include "replay/modules.h"

struct work_item {
	struct span span;
	u64 changed_ns; /* the time of the last event that was applied */
	u64 delay_ns, serial;
};

static struct value get_name(const struct span *span)
{
	return span->name ? value_text(span->name) : span_word(span, "[unknown]");
}

static struct value get_delay(const struct span *span)
{
	u64 delay_ns = CONTAINER_OF(span, const struct work_item, span)->delay_ns;

	return value_if(delay_ns, FORM_TIME, delay_ns);
}

static const struct span_class work_class = {
	.kind = KIND_OF(work),
	.get = { [FIELD_name] = get_name,
		 [FIELD_delay] = get_delay,
		 [FIELD_counted] = span_counted },
};

static void on_begin(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_work_begin *begin = EVENT_AS(work_begin, event);
	struct work_item *item = task_state(self, task);

	if (replay->carried && (span_is_open(&item->span) || event->time_ns < item->changed_ns))
		return;
	replay_abandon_span(replay, &item->span);
	replay_begin_span(replay, &item->span, &work_class, task, event, 0);
	item->span.name = name_hold(begin->name);
	item->delay_ns = begin->delay_ns;
	item->serial = begin->serial;
	item->changed_ns = event->time_ns;
}

static void on_end(void *self, struct task *task, const struct event *event)
{
	struct work_item *item = task_state(self, task);

	item->changed_ns = event->time_ns;
	if (!serial_follows(item->serial, EVENT_AS(work_end, event)->serial, 0))
		replay_abandon_span(stage_replay(self), &item->span);
	if (span_is_open(&item->span))
		replay_end_span(stage_replay(self), &item->span, event->time_ns);
}

static void interrupt_observe(void *self, const struct span *span)
{
	struct task *task = replay_find_task(stage_replay(self), span->task);
	struct work_item *item = task ? task_state(self, task) : NULL;

	if (item && span_is_open(&item->span))
		item->span.shared_ns += span_counted_ns(span);
}

static void work_cut(void *self, struct task *task)
{
	replay_cut_span(stage_replay(self), &((struct work_item *)task_state(self, task))->span);
}

const struct replay_module work_module = {
	.kinds = { MAKES(work) },
	.resumes = true,
	.observes = PROPERTY_INTERRUPT,
	.task_bytes = sizeof(struct work_item),
	.on = { [EVENT_work_begin] = on_begin, [EVENT_work_end] = on_end },
	.observe = interrupt_observe,
	.cut_task = work_cut,
	.peek_task = task_span_peek,
};
