// SPDX-License-Identifier: GPL-2.0-or-later
/* The file operations of io_uring and AIO, from submission to completion. */
#include "replay/kinds/files/file_call.h"
#include "replay/kinds/io/request.h"

static struct file_call *operation_find(void *self, u64 key)
{
	return map_get(&((struct keyed_spans *)self)->open, key);
}

static void on_submit(void *self, struct task *task, const struct event *event)
{
	const struct event_file_submit *submit = EVENT_AS(file_submit, event);
	struct file_call *call = file_op_name(submit->op)
					 ? keyed_span_begin(self, &file_class, sizeof(*call), task,
							    event, submit->operation)
					 : NULL;

	if (!call)
		return;

	struct span *span = &call->keyed.span;

	call->op = (enum file_op)submit->op;
	call->api = submit->api;
	call->offset = submit->offset;
	call->fs = name_hold(submit->fs);
	span->start_ns -= MIN(submit->elapsed_ns, event->time_ns);
	span->parent = 0;
	span->stack = name_hold(submit->stack);
	name_assign(&span->path, submit->path);
}

static void on_serves(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_io_serves *serves = EVENT_AS(io_serves, event);
	struct file_call *call = operation_find(self, serves->operation);

	if (call)
		call->request = request_id_of(stage_replay(self), serves->request);
}

static void on_complete(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_file_complete *complete = EVENT_AS(file_complete, event);
	struct file_call *call = operation_find(self, complete->operation);

	if (!call)
		return;
	if (complete->outcome == IO_WITHDRAWN)
		return keyed_span_free(self, &call->keyed);
	call->ended = complete->outcome == IO_COMPLETED;
	call->result = complete->result;
	call->keyed.span.partial |= !call->ended;
	keyed_span_end(self, &call->keyed,
		       call->ended ? event->time_ns : call->keyed.span.start_ns);
}

const struct replay_module file_operations_module = {
	.kinds = { MAKES(file) },
	.state_bytes = sizeof(struct keyed_spans),
	.on = { [EVENT_file_submit] = on_submit,
		[EVENT_io_serves] = on_serves,
		[EVENT_file_complete] = on_complete },
	.cut = keyed_spans_cut,
	.peek = keyed_spans_peek,
	.release_keyed = file_call_release,
};
