// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands events and threads to a consumer that asks for them. */
#include "replay/modules.h"

static void on_event(void *self, struct task *task, const struct event *event)
{
	const struct replay *replay = stage_replay(self);
	const struct replay_consumer *consumer = &replay->request->consumer;

	if (consumer->event)
		consumer->event(consumer->context, replay->capture, event, replay->carried);
	if (consumer->thread && event_base(event) == EVENT_task)
		consumer->thread(consumer->context, task->who);
}

static bool is_asked_for(const struct replay_request *request)
{
	return request->consumer.event || request->consumer.thread;
}

const struct replay_module raw_module = { .is_asked_for = is_asked_for, .on_any = on_event };
