// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads, writes, opens and syncs of files. */
#include "replay/kinds/io/awaited.h"
#include "replay/modules.h"

struct file_call {
	struct span span;
	u64 changed_ns; /* the time of the last event that was applied */
	u64 serial;
	enum file_op op;
	struct text *fs;
	bool ended; /* or else the rest is not known */
	s64 result;
	u64 offset, request;
};

static const struct file_call *file_call_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct file_call, span);
}

/* NULL for one that a newer recorder added. */
static const char *file_op_name(u64 op)
{
	static const char *const names[] = {
		[FILE_READ] = "read",
		[FILE_WRITE] = "write",
		[FILE_OPEN] = "open",
		[FILE_SYNC] = "sync",
	};

	return op < ARRAY_SIZE(names) ? names[op] : NULL;
}

static bool has_transferred(const struct file_call *call)
{
	return call->ended && call->op <= FILE_WRITE;
}

static struct value get_op(const struct span *span)
{
	return span_word(span, file_op_name(file_call_of(span)->op));
}

static struct value get_fs(const struct span *span)
{
	return value_text(file_call_of(span)->fs);
}

static struct value get_offset(const struct span *span)
{
	const struct file_call *call = file_call_of(span);

	/* A place must be exact, and a size would be shown rounded. */
	return value_if(has_transferred(call), FORM_INT, call->offset);
}

static struct value get_bytes(const struct span *span)
{
	const struct file_call *call = file_call_of(span);

	return value_if(has_transferred(call), FORM_SIZE, (u64)MAX(call->result, 0));
}

static struct value get_errno(const struct span *span)
{
	const struct file_call *call = file_call_of(span);

	return value_if(call->ended, FORM_ERRNO, call->result < 0 ? -(u64)call->result : 0);
}

static struct value get_request(const struct span *span)
{
	return value_if(file_call_of(span)->request, FORM_INT, file_call_of(span)->request);
}

static const struct span_class file_class = {
	.kind = KIND_OF(file),
	.get = { [FIELD_name] = get_op,
		 [FIELD_op] = get_op,
		 [FIELD_fs] = get_fs,
		 [FIELD_offset] = get_offset,
		 [FIELD_bytes] = get_bytes,
		 [FIELD_errno] = get_errno,
		 [FIELD_request] = get_request },
};

static void file_cut(void *self, struct task *task)
{
	struct file_call *call = task_state(self, task);

	replay_cut_span(stage_replay(self), &call->span);
	name_drop(TAKE(call->fs));
}

static void on_begin(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_file_begin *begin = EVENT_AS(file_begin, event);
	struct file_call *call = task_state(self, task);

	if ((replay->carried && (span_is_open(&call->span) || event->time_ns < call->changed_ns)) ||
	    task->ended_ns || !file_op_name(begin->op))
		return;
	replay_abandon_span(replay, &call->span);
	name_drop(call->fs);
	*call = (struct file_call){ .changed_ns = event->time_ns,
				    .serial = begin->serial,
				    .op = (enum file_op)begin->op,
				    .fs = name_hold(begin->fs) };
	replay_begin_span(replay, &call->span, &file_class, task, event, 0);
	call->span.start_ns -= MIN(begin->elapsed_ns, event->time_ns);
	call->span.stack = name_hold(begin->stack);
	name_assign(&call->span.path, begin->path);
}

static void on_end(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_file_end *end = EVENT_AS(file_end, event);
	struct file_call *call = task_state(self, task);

	call->changed_ns = event->time_ns;
	if (!serial_follows(call->serial, end->serial, 0))
		replay_abandon_span(replay, &call->span);
	if (!span_is_open(&call->span)) {
		if (event->time_ns >= replay->floor_ns)
			replay_tally(replay,
				     "File operations left out because their start was not seen",
				     1);
		return;
	}
	if (call->op == FILE_OPEN) {
		name_assign(&call->fs, end->fs);
		name_assign(&call->span.path, end->path);
	}
	call->ended = true;
	call->result = end->result;
	call->offset = end->offset;
	call->request = awaited_since(replay, task, call->span.start_ns);
	replay_end_span(replay, &call->span, event->time_ns);
}

const struct replay_module files_module = {
	.kinds = { MAKES(file) },
	.task_bytes = sizeof(struct file_call),
	.on = { [EVENT_file_begin] = on_begin, [EVENT_file_end] = on_end },
	.cut_task = file_cut,
};
