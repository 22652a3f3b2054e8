// SPDX-License-Identifier: GPL-2.0-or-later
/* The file operations that a thread makes in one system call. */
#include "replay/kinds/files/file_call.h"
#include "replay/kinds/io/awaited.h"

static void file_cut(void *self, struct task *task)
{
	struct file_call *call = task_state(self, task);

	replay_cut_span(stage_replay(self), &call->keyed.span);
	file_call_release(&call->keyed);
}

static void on_begin(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_file_begin *begin = EVENT_AS(file_begin, event);
	struct file_call *call = task_state(self, task);

	if ((replay->carried &&
	     (span_is_open(&call->keyed.span) || event->time_ns < call->changed_ns)) ||
	    task->ended_ns || !file_op_name(begin->op))
		return;
	replay_abandon_span(replay, &call->keyed.span);
	file_call_release(&call->keyed);
	*call = (struct file_call){ .changed_ns = event->time_ns,
				    .serial = begin->serial,
				    .op = (enum file_op)begin->op,
				    .api = begin->api,
				    .fs = name_hold(begin->fs),
				    .source_path = name_hold(begin->source_path) };
	replay_begin_span(replay, &call->keyed.span, &file_class, task, event, 0);
	call->keyed.span.start_ns -= MIN(begin->elapsed_ns, event->time_ns);
	call->keyed.span.stack = name_hold(begin->stack);
	name_assign(&call->keyed.span.path, begin->path);
}

static void on_end(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_file_end *end = EVENT_AS(file_end, event);
	struct file_call *call = task_state(self, task);

	call->changed_ns = event->time_ns;
	if (!serial_follows(call->serial, end->serial, 0))
		replay_abandon_span(replay, &call->keyed.span);
	if (!span_is_open(&call->keyed.span)) {
		if (event->time_ns >= replay->floor_ns)
			replay_tally(replay,
				     "File operations left out because their start was not seen",
				     1);
		return;
	}
	if (call->op == FILE_OPEN) {
		name_assign(&call->fs, end->fs);
		name_assign(&call->keyed.span.path, end->path);
	}
	call->ended = true;
	call->result = end->result;
	call->offset = end->offset;
	call->request = awaited_since(replay, task, call->keyed.span.start_ns);
	replay_end_span(replay, &call->keyed.span, event->time_ns);
}

const struct replay_module files_module = {
	.kinds = { MAKES(file) },
	.task_bytes = sizeof(struct file_call),
	.on = { [EVENT_file_begin] = on_begin, [EVENT_file_end] = on_end },
	.cut_task = file_cut,
	.peek_task = task_span_peek,
};
