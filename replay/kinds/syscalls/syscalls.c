// SPDX-License-Identifier: GPL-2.0-or-later
/* System calls. This also tells the spans inside one their `syscall`, `path` and `parent`. */
#include <inttypes.h>

#include "base/errno_names.h"
#include "replay/kinds/syscalls/layout.h"
#include "replay/modules.h"

struct system_call {
	struct span span;
	u64 changed_ns; /* the time of the last event that was applied */
	u64 serial;
	const struct syscall_layout *layout;
	bool has_arguments, has_texts, returned;
	s64 result;
	struct syscall_values values;
	struct syscall_layout own_layout; /* for a call that the capture does not describe */
};

struct system_calls {
	struct stage stage;
	struct syscall_layout layouts[SYSCALL_IDS]; /* those with a name are described */
};

static const struct system_call *system_call_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct system_call, span);
}

static u64 error_of(const struct system_call *call)
{
	return call->result < 0 && call->result >= -ERRNO_MAX ? -(u64)call->result : 0;
}

static struct value get_name(const struct span *span)
{
	return value_text(system_call_of(span)->layout->name);
}

/* Redaction keeps only errors. */
static bool result_is_known(const struct system_call *call)
{
	return call->returned && (!call->span.capture->redacted || error_of(call));
}

static struct value get_ret(const struct span *span)
{
	const struct system_call *call = system_call_of(span);

	return value_if(result_is_known(call),
			call->layout->returns_address && !error_of(call) ? FORM_HEX : FORM_RESULT,
			(u64)call->result);
}

static struct value get_errno(const struct span *span)
{
	const struct system_call *call = system_call_of(span);

	return value_if(call->returned, FORM_ERRNO, error_of(call));
}

static struct value get_args(const struct span *span)
{
	const struct system_call *call = system_call_of(span);
	AUTO_BUFFER struct buffer text = { 0 };

	if (!call->has_arguments)
		return NO_VALUE;
	syscall_add_arguments(&text, call->layout, &call->values);
	return span_text(span, buffer_string(&text), text.count);
}

static void call_describe(const struct span *span, struct buffer *out)
{
	const struct system_call *call = system_call_of(span);

	buffer_add(out, call->layout->name->bytes, call->layout->name->length);
	buffer_add_byte(out, '(');
	if (call->has_arguments)
		syscall_add_arguments(out, call->layout, &call->values);
	else
		buffer_add_string(out, "...");
	buffer_add_string(out, ") = ");
	if (!result_is_known(call))
		buffer_add_byte(out, '?');
	else if (call->layout->returns_address && !error_of(call))
		buffer_printf(out, "%#" PRIx64, (u64)call->result);
	else
		buffer_printf(out, "%" PRId64, call->result);
	if (result_is_known(call) && call->layout->returns_descriptor)
		syscall_add_file(out, &call->values, call->result);
	if (result_is_known(call) && error_of(call) && errno_name((s64)error_of(call)))
		buffer_printf(out, " (%s)", errno_name((s64)error_of(call)));
}

static const struct span_class syscall_class = {
	.describe = call_describe,
	.kind = KIND_OF(syscall),
	.get = { [FIELD_name] = get_name,
		 [FIELD_syscall] = get_name,
		 [FIELD_ret] = get_ret,
		 [FIELD_errno] = get_errno,
		 [FIELD_args] = get_args },
};

static void call_end(struct replay *replay, struct task *task, struct system_call *call, u64 end_ns)
{
	task->syscall.id = 0;
	task->syscall_name = task->syscall_path = NULL;
	replay_end_span(replay, &call->span, end_ns);
	if (UNLIKELY(call->layout == &call->own_layout))
		syscall_layout_release(&call->own_layout);
	if (UNLIKELY(call->has_texts)) {
		for (size_t i = 0; i < SYSCALL_MAX_TEXTS; i++)
			name_drop(TAKE(call->values.texts[i]));
		call->has_texts = false;
	}
}

/* Its exit is missing, so nothing is known of its length. */
static void call_abandon(struct replay *replay, struct task *task, struct system_call *call)
{
	call->span.partial = true;
	call_end(replay, task, call, call->span.start_ns);
}

static void call_cut(void *self, struct task *task)
{
	struct system_call *call = task_state(self, task);

	if (!span_is_open(&call->span))
		return;
	call->span.partial = true;
	call_end(stage_replay(self), task, call, stage_replay(self)->now_ns);
}

static void on_layout(void *self, struct task *task UNUSED, const struct event *event)
{
	struct system_calls *calls = self;
	const struct event_syscall_layout *layout = EVENT_AS(syscall_layout, event);

	if (layout->call < SYSCALL_IDS && !calls->layouts[layout->call].name)
		syscall_layout_init(&calls->layouts[layout->call], layout,
				    &stage_replay(self)->capture->vocabulary->pool);
}

/* NULL if the event is old news. */
static inline struct system_call *call_begin(struct system_calls *calls, struct task *task,
					     const struct event *event)
{
	struct replay *replay = calls->stage.replay;
	struct system_call *call = task_state(calls, task);
	u64 id = EVENT_AS(syscall_enter, event)->call;

	if (UNLIKELY(replay->carried) &&
	    (span_is_open(&call->span) || event->time_ns < call->changed_ns))
		return NULL;
	if (UNLIKELY(span_is_open(&call->span)))
		call_abandon(replay, task, call);
	if (LIKELY(id < SYSCALL_IDS && calls->layouts[id].name)) {
		call->layout = &calls->layouts[id];
	} else {
		syscall_layout_init(&call->own_layout, &(struct event_syscall_layout){ .call = id },
				    &replay->capture->vocabulary->pool);
		call->layout = &call->own_layout;
	}
	replay_begin_span(replay, &call->span, &syscall_class, task, event, 0);
	call->changed_ns = event->time_ns;
	call->serial = EVENT_AS(syscall_enter, event)->serial;
	call->returned = false;
	task->syscall = (struct enclosure){ call->span.id, event->time_ns };
	task->syscall_name = call->layout->name;
	return call;
}

static void on_enter(void *self, struct task *task, const struct event *event)
{
	struct system_call *call = call_begin(self, task, event);

	if (call)
		call->has_arguments = !call->layout->count;
}

/* The path of the descriptor in the argument at @index, or NULL. A pipe or a socket has none. */
static struct text *descriptor_path(const struct system_call *call, int index)
{
	struct text *file =
		index < 0 ? NULL : syscall_file(&call->values, call->values.numbers[index]);

	return file && *file->bytes == '/' ? file : NULL;
}

static void numbers_take(struct system_call *call, const s64 *numbers)
{
	memcpy(call->values.numbers, numbers, sizeof(call->values.numbers));
	call->has_arguments = true;
	if (call->layout->path_descriptor < 0 || call->layout->path_text >= 0)
		return;
	struct text *path = descriptor_path(call, call->layout->path_descriptor);

	if (path)
		name_assign(&call->span.path, path);
}

static void call_free(void *self, struct task *task)
{
	struct event *descriptors =
		&((struct system_call *)task_state(self, task))->values.descriptors.head;

	if (descriptors->type)
		event_drop(descriptors);
}

static void on_descriptors(void *self, struct task *task, const struct event *event)
{
	struct event_descriptors *known =
		&((struct system_call *)task_state(self, task))->values.descriptors;

	if (event->time_ns < known->head.time_ns)
		return;
	call_free(self, task);
	*known = *EVENT_AS(descriptors, event);
	known->head.type = EVENT_descriptors;
	event_hold(&known->head);
}

static void on_enter_args(void *self, struct task *task, const struct event *event)
{
	struct system_call *call = call_begin(self, task, event);

	if (call)
		numbers_take(call, (const s64 *)(EVENT_AS(syscall_enter, event) + 1));
}

/* Takes those that it lacks. */
static void texts_take(struct task *task, struct system_call *call, struct text *const *texts)
{
	for (int i = 0; i < SYSCALL_MAX_TEXTS; i++)
		if (!call->values.texts[i])
			call->values.texts[i] = name_hold(texts[i]);
	call->has_texts = true;
	task->syscall_path = NULL;
	if (call->layout->path_text < 0)
		return;

	struct text *path = call->values.texts[call->layout->path_text];

	/* An empty one means the descriptor's own file: that is how glibc makes an fstat(). */
	if (path && !path->length)
		path = descriptor_path(call, call->layout->path_base);
	name_assign(&call->span.path, path);
	task->syscall_path = path;
}

static void on_enter_full(void *self, struct task *task, const struct event *event)
{
	const struct event_syscall_enter_full *enter = EVENT_AS(syscall_enter_full, event);
	struct system_call *call = call_begin(self, task, event);

	if (!call)
		return;
	numbers_take(call, (const s64 *)(EVENT_AS(syscall_enter, event) + 1));
	texts_take(task, call, (struct text *[]){ enter->text0, enter->text1, enter->text2 });
	call->has_arguments = !(enter->flags & SYSCALL_ARGS_UNKNOWN);
	call->span.partial = enter->flags & SYSCALL_UNDER_WAY;
}

static void on_strings(void *self, struct task *task, const struct event *event)
{
	const struct event_syscall_strings *late = EVENT_AS(syscall_strings, event);
	struct system_call *call = task_state(self, task);

	if (span_is_open(&call->span))
		texts_take(task, call, (struct text *[]){ late->text0, late->text1, late->text2 });
}

/* An exec's path cannot be read after it, but the kernel has kept a copy. */
static void on_exec(void *self, struct task *task, const struct event *event)
{
	const struct event_exec *exec = EVENT_AS(exec, event);
	struct system_call *call = task_state(self, task);

	if (span_is_open(&call->span) && !(exec->flags & EXEC_UNDER_WAY) &&
	    !stage_replay(self)->carried)
		texts_take(task, call, (struct text *[]){ exec->path, NULL, NULL });
}

static void on_exit_event(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	struct system_call *call = task_state(self, task);

	call->changed_ns = event->time_ns;
	if (UNLIKELY(!serial_follows(call->serial, EVENT_AS(syscall_exit, event)->serial, 0)) &&
	    span_is_open(&call->span))
		call_abandon(replay, task, call);
	if (UNLIKELY(!span_is_open(&call->span))) {
		if (event->time_ns >= replay->floor_ns && replay_delivers(replay, KIND_OF(syscall)))
			replay_tally(replay,
				     "System calls left out because their entry was not seen", 1);
		return;
	}
	call->returned = true;
	call->result = EVENT_AS(syscall_exit, event)->ret;
	call_end(replay, task, call, event->time_ns);
}

/* An `exit` is whole when its thread is gone. */
static void on_task_end(void *self, struct task *task, const struct event *event)
{
	struct system_call *call = task_state(self, task);

	if (span_is_open(&call->span) && call->layout->never_returns)
		call_end(stage_replay(self), task, call, event->time_ns);
}

static void calls_finish(void *self)
{
	struct system_calls *calls = self;

	for (size_t id = 0; id < SYSCALL_IDS; id++)
		syscall_layout_release(&calls->layouts[id]);
}

const struct replay_module syscalls_module = {
	.kinds = { MAKES(syscall) },
	.resumes = true,
	.fields = FIELD_SET(HAS(syscall), HAS(path), HAS(parent)),
	.state_bytes = sizeof(struct system_calls),
	.task_bytes = sizeof(struct system_call),
	.on = { [EVENT_syscall_layout] = on_layout,
		[EVENT_syscall_enter] = on_enter,
		[EVENT_syscall_enter_args] = on_enter_args,
		[EVENT_syscall_enter_full] = on_enter_full,
		[EVENT_syscall_strings] = on_strings,
		[EVENT_descriptors] = on_descriptors,
		[EVENT_syscall_exit] = on_exit_event,
		[EVENT_exec] = on_exec,
		[EVENT_task_end] = on_task_end },
	.cut_task = call_cut,
	.peek_task = task_span_peek,
	.free_task = call_free,
	.finish = calls_finish,
};
