// SPDX-License-Identifier: GPL-2.0-or-later
/* Readings of event counters. They are not spans, but those of a task are chosen like its running.
 */
#include "replay/modules.h"

static const struct span_class reading_class = { .kind = KIND_OF(oncpu),
						 .get = { [FIELD_name] = span_comm } };

static struct reading reading_of(const struct replay *replay, const struct event *event)
{
	const struct event_counts *counts = EVENT_AS(counts, event);
	const u64 elapsed_ns = MIN(MAX(counts->elapsed_ns, 1), event->time_ns);
	const u64 start_ns = event->time_ns - elapsed_ns;
	const u64 *values = &counts->elapsed_ns + 1;

	return (struct reading){ .capture = replay->capture,
				 .start_ns = start_ns,
				 .end_ns = event->time_ns,
				 .from_ns = MAX(start_ns, replay->capture->from_ns),
				 .to_ns = MIN(event->time_ns, replay->capture->to_ns),
				 .enabled_ns = elapsed_ns,
				 .values = values,
				 .paused_ns = values + COUNTERS_MAX };
}

static void reading_deliver(const struct replay *replay, const struct reading *reading)
{
	const struct replay_consumer *consumer = &replay->request->consumer;

	if (reading->from_ns < reading->to_ns &&
	    (!reading->span || replay_accepts(replay, reading->span)))
		consumer->reading(consumer->context, reading);
	vocabulary_sweep(&replay->tables->vocabulary);
}

static void on_counts(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	struct reading reading = reading_of(replay, event);
	struct span span;

	replay_begin_span(replay, &span, &reading_class, task, event, 0);
	span.start_ns = reading.from_ns;
	span.duration_ns = reading.to_ns - MIN(reading.from_ns, reading.to_ns);
	reading.span = &span;
	reading_deliver(replay, &reading);
	span_release(&span);
}

static void on_program_counts(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_program_counts *counts = EVENT_AS(program_counts, event);
	struct reading reading = reading_of(stage_replay(self), event);

	reading.program = counts->program;
	reading.program_name = counts->name;
	reading.enabled_ns = counts->counted_ns;
	reading.runs = counts->runs;
	reading.run_ns = counts->run_ns;
	reading_deliver(stage_replay(self), &reading);
}

static bool is_asked_for(const struct replay_request *request)
{
	return request->consumer.reading;
}

const struct replay_module counters_module = {
	.is_asked_for = is_asked_for,
	.on = { [EVENT_counts] = on_counts, [EVENT_program_counts] = on_program_counts },
};
