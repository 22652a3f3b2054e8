// SPDX-License-Identifier: GPL-2.0-or-later
/* Programs, from exec to the next exec or the process's exit. */
#include <sys/wait.h>

#include "base/buffer.h"
#include "replay/modules.h"
#include "replay/spans/frames.h"

struct program {
	struct span span;
	u64 process, serial;
	struct text *args;
	bool args_cut, exited;
	int status;
};

struct programs {
	struct stage stage;
	struct map running; /* by process */
};

static const struct program *program_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct program, span);
}

static struct value get_name(const struct span *span)
{
	if (!span->path)
		return span_comm(span);

	const char *name = path_last_part(span->path);

	return span_text(span, name, span->path->length - (size_t)(name - span->path->bytes));
}

static struct value get_args(const struct span *span)
{
	const struct program *program = program_of(span);
	AUTO_BUFFER struct buffer line = { 0 };

	if (!program->args)
		return NO_VALUE;
	for (u32 i = 0; i < program->args->length; i++)
		if (program->args->bytes[i] || i + 1 < program->args->length)
			buffer_add_byte(&line, (u8)program->args->bytes[i] ?: ' ');
	if (program->args_cut)
		buffer_add_string(&line, " [cut]");
	return span_text(span, buffer_string(&line), line.count);
}

static struct value get_ppid(const struct span *span)
{
	return value_if(identity_has_ids(span->who), FORM_INT, span->who->ppid);
}

static struct value get_status(const struct span *span)
{
	int status = program_of(span)->status;

	return value_if(program_of(span)->exited, FORM_INT,
			(u64)(WTERMSIG(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)));
}

static const struct span_class exec_class = {
	.kind = KIND_OF(exec),
	.get = { [FIELD_name] = get_name,
		 [FIELD_args] = get_args,
		 [FIELD_ppid] = get_ppid,
		 [FIELD_status] = get_status },
};

static void program_end(struct programs *programs, struct program *program, u64 end_ns)
{
	map_remove(&programs->running, program->process, program);
	replay_end_span(programs->stage.replay, &program->span, end_ns);
	name_drop(program->args);
	free(program);
}

static void on_exec(void *self, struct task *task, const struct event *event)
{
	struct programs *programs = self;
	struct replay *replay = stage_replay(self);
	const struct event_exec *exec = EVENT_AS(exec, event);
	struct program *program = map_get(&programs->running, exec->process);

	if (program && (replay->carried || exec->flags & EXEC_UNDER_WAY))
		return;
	if (program) {
		program->span.partial |= !serial_follows(program->serial, exec->serial, 1);
		program_end(programs, program, event->time_ns);
	}
	if (exec->flags & EXEC_UNSEEN)
		return;
	program = xcalloc(1, sizeof(*program));
	replay_begin_span(replay, &program->span, &exec_class, task, event, exec->process);
	name_assign(&program->span.path, exec->path);
	program->span.partial = exec->flags & EXEC_UNDER_WAY;
	program->process = exec->process;
	program->serial = exec->serial;
	program->args = name_hold(exec->args);
	program->args_cut = exec->flags & EXEC_ARGS_CUT;
	map_add(&programs->running, exec->process, program);
}

static void on_process_exit(void *self, struct task *task UNUSED, const struct event *event)
{
	struct programs *programs = self;
	const struct event_process_exit *exit = EVENT_AS(process_exit, event);
	struct program *program = map_get(&programs->running, exit->process);

	/* A child that never execs runs its parent's program, and is not a span of its own. */
	if (!program)
		return;
	program->exited = serial_follows(program->serial, exit->serial, 0);
	program->span.partial |= !program->exited;
	program->status = (int)(exit->status & 0xffff);
	program_end(programs, program, event->time_ns);
}

static int program_order(const void *a, const void *b)
{
	return COMPARE((*(struct program *const *)a)->process,
		       (*(struct program *const *)b)->process);
}

static void programs_cut(void *self)
{
	struct programs *programs = self;
	AUTO_VEC VEC(struct program *) open = { 0 };

	map_each(&programs->running, slot)
		vec_push(&open, slot->value);
	vec_sort(&open, program_order);
	vec_each(&open, program) {
		(*program)->span.partial = true;
		program_end(programs, *program, programs->stage.replay->now_ns);
	}
	map_release(&programs->running);
}

static void programs_peek(void *self)
{
	replay_peek_spans(stage_replay(self), &((struct programs *)self)->running);
}

const struct replay_module exec_module = {
	.kinds = { MAKES(exec) },
	.resumes = true,
	.state_bytes = sizeof(struct programs),
	.on = { [EVENT_exec] = on_exec, [EVENT_process_exit] = on_process_exit },
	.cut = programs_cut,
	.peek = programs_peek,
};
