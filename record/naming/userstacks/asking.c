// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/asking.h"

#include <bpf/bpf.h>

#include "base/options.h"
#include "base/units.h"
#include "record/naming/userstacks/grants.h"
#include "record/naming/userstacks/sleeper.h"
#include "symbols/perf_map.h"

#define NOTE_MAX_BYTES 400
#define TRIES 2

/* Paths and the namer's words are others' choice, and must not steer the terminal. */
static void note_add(struct asking *asking, const char *sentence, size_t length)
{
	AUTO_FREE char *note = xstrndup(sentence, MIN(length, NOTE_MAX_BYTES));

	for (char *at = note; *at; at++)
		*at = *at >= ' ' && *at <= '~' ? *at : '?';
	vec_each(&asking->notes, known)
		if (!strcmp(*known, note))
			return;
	if (*note && asking->notes.count < NAMER_NOTES_MAX)
		vec_push(&asking->notes, TAKE(note));
}

static void failure_note(const struct granting *granting, enum link_outcome outcome)
{
	const char *blamed = outcome == LINK_ABSENT ? NULL : blamed_ban(granting);
	AUTO_FREE char *note = xasprintf(
		"The helper that names user frames %s%s%s, so some frames may lack names and callers.",
		outcome == LINK_ABSENT ? "could not be kept running"
		: outcome == LINK_HUNG ? "hung"
				       : "died",
		blamed ? " on " : "", blamed ?: "");

	note_add(granting->asking, note, strlen(note));
}

/* Of many mappings, it is told those that it has asked for before. */
static void mappings_tell(const struct granting *granting, struct task *task,
			  struct told_mapping *told)
{
	const struct space *space = granting->process->space;

	task->mapping_count = 0;
	task->has_all_mappings = !space || space->count <= TASK_MAX_MAPPINGS;
	for (size_t i = 0; space && i < space->count && task->mapping_count < TASK_MAX_MAPPINGS;
	     i++)
		if (task->has_all_mappings || space->items[i].is_asked_for)
			mapping_tell(granting, &space->items[i], &told[task->mapping_count++]);
}

static void task_begin(struct task *task, const struct granting *granting, enum message_type type)
{
	struct process *process = granting->process;

	process->number = process->number ?: ++granting->asking->last_process;
	memset(task, 0, sizeof(*task));
	task->type = type;
	task->process = process->number;
	task->time_ns = granting->time_ns;
	task->is_enrolled = process->listed_from_ns;
}

/* What the first namer failed on is kept from the second. */
static bool task_run(struct granting *granting, const struct iovec *parts, size_t count,
		     struct cursor *answer)
{
	struct grantings only = { granting, 1 };
	const struct granter granter = granter_of(&only);

	for (unsigned tries = 0; tries < TRIES; tries++) {
		const enum link_outcome outcome =
			link_call(&granting->asking->link, parts, count, &granter, answer);

		if (outcome == LINK_ANSWERED)
			return true;
		failure_note(granting, outcome);
		if (outcome == LINK_ABSENT)
			break;
	}
	return false;
}

/* Code that has no name yet says in its object's path which map would have one. */
struct frame *generated_frame(struct asking *asking, struct process *process, u64 address,
			      struct text *name)
{
	AUTO_FREE char *unnamed =
		!name && process
			? xasprintf(PERF_MAP_FORMAT "/[unknown]",
				    jit_files_pid(process_jit_files(asking->processes, process)))
			: NULL;
	AUTO_NAME struct text *path = text_from(asking->names, name ? "[jit]" : unnamed);
	AUTO_NAME struct object *object =
		object_intern(asking->names, name ? OBJECT_JIT : OBJECT_UNKNOWN, path, NULL);

	return frame_intern(asking->names, object, address, name);
}

struct hearing {
	struct granting granting;
	struct copied_stack copied;
	struct frame_room *frames;
	struct variable variable;
	u64 end_flags;
	bool has_trail;
};

static void code_hear(struct hearing *hearing, enum item_type type, struct cursor *item)
{
	const struct granting *granting = &hearing->granting;
	struct binaries *binaries = granting->asking->binaries;
	const u64 address = cursor_varint(item);
	const struct mapping *mapping = space_find(granting->process->space, address);

	if (!mapping || (!mapping->file && mapping->kind != MAPPING_VDSO))
		return cursor_fail(item);

	struct binary *binary = binaries_of(binaries, mapping, granting->time_ns);

	if (type == ITEM_IMAGE)
		return binary_describe(binaries, binary, item, granting->time_ns);

	const struct site *site =
		binary_add_site(binaries, binary, mapping_offset_at(mapping, address), item);

	if (site)
		frames_add(hearing->frames, site->frames, site->count);
	else
		cursor_fail(item);
}

static void frame_hear(struct hearing *hearing, enum item_type type, struct cursor *item)
{
	struct asking *asking = hearing->granting.asking;
	struct process *process = hearing->granting.process;
	const u64 number = cursor_varint(item);
	AUTO_NAME struct text *source =
		type == ITEM_RUNTIME ? item_text(asking->names, item) : NULL;
	AUTO_NAME struct text *name = item_text(asking->names, item);
	AUTO_NAME struct object *object =
		source ? object_intern(asking->names, OBJECT_JIT, source, NULL) : NULL;
	AUTO_NAME struct frame *frame =
		object ? frame_intern(asking->names, object, number, name)
		       : generated_frame(asking,
					 space_find(process->space, number) ? process : NULL,
					 number, name);

	frames_add(hearing->frames, &frame, 1);
}

static void layout_hear(const struct granting *granting, struct cursor layout)
{
	if (cursor_left(&layout) == sizeof(struct python_layout))
		bpf_map_update_elem(granting->asking->layouts_fd, &granting->process->pid,
				    layout.at, BPF_ANY);
	granting->process->listed_from_ns = clock_now_ns();
}

/* Takes the items of one task. */
static void answer_hear(struct hearing *hearing, struct cursor *answer)
{
	struct asking *asking = hearing->granting.asking;

	while (cursor_left(answer)) {
		const enum item_type type = (enum item_type)cursor_bounded(answer, ITEM_END);
		struct cursor text;

		switch (type) {
		case ITEM_IMAGE:
		case ITEM_CODE:
			code_hear(hearing, type, answer);
			break;
		case ITEM_GENERATED:
		case ITEM_RUNTIME:
			frame_hear(hearing, type, answer);
			break;
		case ITEM_VARIABLE:
			name_drop(hearing->variable.name);
			hearing->variable.is_runtimes_lock = cursor_varint(answer);
			hearing->variable.name = item_text(asking->names, answer);
			break;
		case ITEM_NOTE:
			text = cursor_sized(answer);
			note_add(asking, (const char *)text.at, cursor_left(&text));
			break;
		case ITEM_LAYOUT:
			layout_hear(&hearing->granting, cursor_sized(answer));
			break;
		case ITEM_TRAIL:
			hearing->has_trail = true;
			if (hearing->copied.copy)
				memo_add(&asking->memo, &hearing->copied, answer,
					 hearing->frames->frames, hearing->frames->count);
			else
				cursor_fail(answer);
			break;
		case ITEM_END:
			hearing->end_flags = cursor_varint(answer);
			return;
		}
	}
}

#define WALK_PARTS 4

/* What must last until a walk has been sent. */
struct walk_head {
	struct task task;
	struct told_mapping mappings[TASK_MAX_MAPPINGS];
};

static void walk_lay_out(const struct granting *granting, const struct question *question,
			 struct walk_head *head, struct iovec *parts)
{
	const struct user_copy *copy = question->copy;
	const size_t script_bytes = copy ? copy->script_count * sizeof(struct script_frame) : 0,
		     copy_bytes = question->copy_bytes - script_bytes;
	struct task *task = &head->task;

	task_begin(task, granting, MESSAGE_WALK);
	mappings_tell(granting, task, head->mappings);
	task->unknown_registers = question->unknown_registers;
	task->address_count = question->stack->count;
	task->script_count = copy ? copy->script_count : 0;
	task->copy_bytes = (u32)copy_bytes;
	parts[0] = (struct iovec){ head,
				   sizeof(*task) + task->mapping_count * sizeof(*head->mappings) };
	parts[1] = (struct iovec){ (void *)question->stack->addresses,
				   task->address_count * sizeof(u64) };
	parts[2] = (struct iovec){ copy ? (char *)copy + copy_bytes : NULL, script_bytes };
	parts[3] = (struct iovec){ (void *)copy, copy_bytes };
}

static void walk_hear(struct hearing *hearing, const struct question *question,
		      const struct task *task, struct cursor *answer)
{
	if (question->copy && question->process->space)
		hearing->copied =
			(struct copied_stack){ question->process->space->version, question->copy,
					       task->copy_bytes - sizeof(*question->copy) };
	hearing->end_flags = 0;
	answer_hear(hearing, answer);
	name_drop(TAKE(hearing->variable.name));
	question->process->is_subject |= (hearing->end_flags & END_KEEPS_PROCESS) != 0;
}

static bool walk_ask(struct hearing *hearing, const struct question *question, bool may_list)
{
	struct iovec parts[WALK_PARTS];
	struct walk_head head;
	struct cursor answer;

	walk_lay_out(&hearing->granting, question, &head, parts);
	head.task.may_list = may_list;
	if (!task_run(&hearing->granting, parts, ARRAY_SIZE(parts), &answer))
		return false;
	walk_hear(hearing, question, &head.task, &answer);
	return true;
}

size_t question_bytes(const struct question *question)
{
	return sizeof(struct task) +
	       MIN(question->process->space->count, TASK_MAX_MAPPINGS) *
		       sizeof(struct told_mapping) +
	       question->stack->count * sizeof(u64) + question->copy_bytes;
}

void asking_learn(struct asking *asking, const struct question *questions, size_t count)
{
	AUTO_FREE struct walk_head *heads = xmalloc(count * sizeof(*heads));
	struct granting grantings[QUESTIONS_MAX];
	struct iovec parts[QUESTIONS_MAX * WALK_PARTS];
	struct grantings all = { grantings, count };
	const struct granter granter = granter_of(&all);
	struct frame *frames[STACK_MAX_FRAMES];
	struct cursor answer;

	for (size_t i = 0; i < count; i++) {
		grantings[i] = (struct granting){ asking, questions[i].process,
						  questions[i].stack->time_ns };
		walk_lay_out(&grantings[i], &questions[i], &heads[i], parts + i * WALK_PARTS);
	}

	const enum link_outcome outcome =
		link_call(&asking->link, parts, count * WALK_PARTS, &granter, &answer);

	if (outcome != LINK_ANSWERED)
		return failure_note(grantings_find(&all, asking->link.blamed.process), outcome);
	for (size_t i = 0; i < count && cursor_left(&answer); i++) {
		struct hearing hearing = { grantings[i], .frames = &(struct frame_room){
								 frames, 0, STACK_MAX_FRAMES } };

		walk_hear(&hearing, &questions[i], &heads[i].task, &answer);
		frames_drop(hearing.frames);
		if (questions[i].copy)
			questions[i].process->vain_questions =
				hearing.has_trail ? 0 : questions[i].process->vain_questions + 1;
	}
}

bool asking_walk(struct asking *asking, const struct question *question, struct frame_room *frames,
		 bool *is_whole)
{
	const struct user_stack *stack = question->stack;
	const struct user_copy *copy = question->copy;
	struct hearing hearing = { { asking, question->process, stack->time_ns },
				   .frames = frames };

	/* Where the kernel side could not list an interpreter's frames, they are still there while
	 * the thread sleeps. */
	if (!walk_ask(&hearing, question,
		      copy && !copy->script_count && !stack->is_sample &&
			      (!stack->copy ||
			       stack->time_ns < (question->process->listed_from_ns ?: UINT64_MAX))))
		return false;
	if (hearing.end_flags & END_LISTED && copy &&
	    !thread_is_still_asleep(stack->tid, copy->switches)) {
		frames_drop(frames);
		if (!walk_ask(&hearing, question, false))
			return false;
	}
	*is_whole = hearing.end_flags & END_IS_WHOLE && frames->count < frames->room;
	return true;
}

const struct variable *asking_variable(struct asking *asking, struct process *process,
				       const struct mapping *mapping, u64 address, u64 time_ns)
{
	struct binary *binary = binaries_of(asking->binaries, mapping, time_ns);
	const u64 offset = mapping_offset_at(mapping, address);
	struct variable *variable = map_get(&binary->variables, offset);
	struct hearing hearing = { { asking, process, time_ns },
				   .frames = &(struct frame_room){ 0 } };
	struct told_mapping told;
	struct task task;
	struct cursor answer;

	if (variable || binary->state == IMAGE_GENERATED)
		return variable;
	task_begin(&task, &hearing.granting, MESSAGE_VARIABLE);
	mapping_tell(&hearing.granting, mapping, &told);
	task.mapping_count = task.address_count = 1;
	if (!task_run(&hearing.granting,
		      (const struct iovec[]){ { &task, sizeof(task) },
					      { &told, sizeof(told) },
					      { &address, sizeof(address) } },
		      3, &answer))
		return NULL;
	answer_hear(&hearing, &answer);
	variable = xmemdup(&hearing.variable, sizeof(*variable));
	binary_add_variable(asking->binaries, binary, offset, variable);
	return variable;
}

void asking_forget_binary(void *context, struct binary *binary)
{
	struct asking *asking = context;

	if (binary->object || binary->retry_ns)
		link_forget(&asking->link, binary->number, 0);
	binary_free(asking->binaries, binary);
}

void asking_forget_process(void *context, const struct process *process)
{
	struct asking *asking = context;

	if (process->listed_from_ns)
		bpf_map_delete_elem(asking->layouts_fd, &process->pid);
	if (process->is_subject)
		link_forget(&asking->link, 0, process->number);
}

void asking_release(struct asking *asking)
{
	link_release(&asking->link);
	memo_release(&asking->memo);
	list_release(&asking->notes);
}
