// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/walk.h"

#include "format/names.h"
#include "record/namer/subjects.h"

#define TRAIL_MAX_SLOTS 256
#define GENERAL_ADVICE \
	"Some generated code has no names. Its runtime may have an option to write a perf map or a jitdump file; a map that is written afterwards can go to kanalyze --symbols."
#define LATE_DUMP_ADVICE \
	"Some generated code was not yet in its jitdump file, which a runtime may write late. Give that jit-PID.dump to kanalyze --symbols."

struct walk {
	struct serving *serving;
	u32 count; /* of frames so far */
	struct unwind_trail trail;
	bool has_unnamed_code;

	/* The interpreter's frames, which go among the native ones. */
	struct script_frames listed;
	const struct script_frame *script;
	size_t script_count;
	bool has_listed;
};

/* What is at an address. */
struct place {
	u64 address;
	bool is_mapped;
	const struct loaded_binary *binary; /* NULL for generated code */
	const struct code *code;
};

static const struct unwind_rule *rule_of(const struct place *place)
{
	return place->code ? place->code->rule : NULL;
}

static const char *name_of(const struct place *place)
{
	return place->code ? place->code->names[place->code->count - 1] : NULL;
}

static bool has_room(const struct walk *walk)
{
	return walk->count < STACK_MAX_FRAMES && answer_has_room(walk->serving);
}

static struct place place_find(struct walk *walk, u64 address)
{
	struct serving *serving = walk->serving;
	struct told_mapping mapping;
	struct place place = { address };

	place.is_mapped =
		serving_mapping(serving, address, &mapping) && mapping.kind != MAPPING_PROBES;
	if (!place.is_mapped || !mapping.binary)
		return place;

	struct loaded_binary *binary = binary_of(serving, &mapping);

	walk->trail.is_broken |=
		mapping.kind == MAPPING_MOVED || binary->runtime || binary->state != IMAGE_READABLE;
	if (binary->state == IMAGE_GENERATED ||
	    (mapping.kind == MAPPING_MOVED &&
	     !subject_has_copy(serving, binary, &mapping, address)))
		return place;
	subject_meet(serving, binary, &mapping);
	place.binary = binary;
	place.code = binary_code_at(serving, binary, address - mapping.start + mapping.offset);
	return place;
}

static void runtime_frame_add(struct walk *walk, struct runtime_frame frame)
{
	if (!has_room(walk))
		return;
	ANSWER(walk->serving, ITEM_RUNTIME, frame.line);
	answer_text(walk->serving, frame.source);
	answer_text(walk->serving, frame.name);
	walk->count++;
}

/* An address that is not code is no caller, and is left out. The leaf was running, and is kept. */
static void frame_add(struct walk *walk, const struct place *place)
{
	struct serving *serving = walk->serving;
	const struct code *code = place->code;

	if (code) {
		ANSWER(serving, ITEM_CODE, place->address,
		       unwind_rule_is_entry(code->rule) ? CODE_IS_ENTRY : 0,
		       unwind_rule_frame_pointer(code->rule), code->function_offset, code->count);
		for (size_t i = 0; i < code->count; i++)
			answer_text(serving, answer_has_room(serving) || i + 1 == code->count
						     ? code->names[i]
						     : NULL);
	} else if (place->is_mapped || !walk->count) {
		const char *name = place->is_mapped ? jit_name(&subject_get(serving)->jit_names,
							       serving, place->address)
						    : NULL;

		ANSWER(serving, ITEM_GENERATED, place->address);
		answer_text(serving, name);
		walk->has_unnamed_code |= place->is_mapped && !name;
	}
	walk->count++;
}

/* Adds the interpreter's frames that are run by native ones below @stack_pointer. */
static void script_add(struct walk *walk, u64 stack_pointer, bool is_in_interpreter)
{
	const struct subject *subject = subject_find(walk->serving);
	const struct attachment *interpreter = subject ? &subject->interpreter : NULL;

	if (!interpreter || !interpreter->self)
		return;
	if (!walk->script && walk->serving->task->may_list) {
		interpreter->type->list(interpreter->self, walk->serving->copy->thread_pointer,
					&walk->listed);
		walk->script = walk->listed.items;
		walk->script_count = walk->listed.count;
		walk->has_listed = true;
	}
	while (walk->script && walk->script_count) {
		size_t run = 0;

		while (run < walk->script_count && walk->script[run].position != SCRIPT_ANCHOR)
			run++;
		/* A list that was cut lacks its last anchor, and those frames go with the
		 * interpreter's next. */
		if (run < walk->script_count ? walk->script[run].code >= stack_pointer
					     : !is_in_interpreter)
			return;
		for (size_t i = 0; i < run; i++)
			runtime_frame_add(
				walk, interpreter->type->name(interpreter->self, &walk->script[i]));
		run = MIN(run + 1, walk->script_count);
		walk->script += run;
		walk->script_count -= run;
	}
}

/* Between a call that waits for an interpreter's own lock and the interpreter, a frame says so. */
static void lock_mark(struct walk *walk, const struct place *callee, const struct place *caller)
{
	const struct runtime_type *type = caller->binary ? caller->binary->runtime : NULL;
	const char *lock =
		type && type->lock_of_call && name_of(callee) && callee->binary != caller->binary
			? type->lock_of_call(name_of(callee))
			: NULL;

	if (!lock)
		return;

	AUTO_FREE char *mark = xasprintf("[%s]", lock);

	runtime_frame_add(walk, (struct runtime_frame){ mark, mark });
}

/* Returns whether the code was a compiler's that krec knows. */
static bool compiler_step(struct walk *walk, struct unwind_state *state, enum unwind_result *result)
{
	AUTO_VEC struct runtime_frames frames = { 0 };

	subject_seek_compiler(walk->serving);

	const struct attachment *compiler = &subject_get(walk->serving)->compiler;

	if (compiler->self)
		*result = compiler->type->step(compiler->self, state, &frames);
	vec_each(&frames, frame)
		runtime_frame_add(walk, *frame);
	return frames.count;
}

/*
 * The kernel follows the frame pointer wherever it leads. The unwind rules tell how far that can be
 * believed, and whether it skipped a caller. Returns whether the stack is whole.
 */
static bool walk_frame_pointers(struct walk *walk)
{
	const struct serving *serving = walk->serving;
	bool skipped = false;

	for (u32 i = 0; i < serving->task->address_count && has_room(walk); i++) {
		const struct place place = place_find(walk, serving->addresses[i] - (i > 0));
		const enum frame_pointer_use use = unwind_rule_frame_pointer(rule_of(&place));
		struct unwind_state state = { .registers[REGISTER_PC] = serving->addresses[i],
					      .interrupted = !i };
		enum unwind_result result;

		if (place.is_mapped && !place.code && compiler_step(walk, &state, &result))
			break;
		frame_add(walk, &place);
		if (unwind_rule_is_entry(rule_of(&place)))
			return !skipped;
		if (!place.is_mapped || use == FRAME_POINTER_REUSED)
			break;
		skipped |= use == FRAME_POINTER_UNTOUCHED;
	}
	return false;
}

/*
 * The copy ran out, but a frame pointer that leads out of it may have taken the kernel further.
 * That is so if the kernel's walk, repeated on the copy, leaves it by the same record.
 */
static u32 kernel_walk_position(const struct serving *serving, const struct unwind_state *state)
{
	u64 record = serving->copy->registers[REGISTER_FP];

	for (u32 next = 1; next < serving->task->address_count; next++) {
		if (record == state->registers[REGISTER_FP])
			return next;
		if (!unwind_read(state, record, &record))
			break;
	}
	return serving->task->address_count;
}

static bool walk_beyond_copy(struct walk *walk, const struct unwind_state *state,
			     struct place place)
{
	const struct serving *serving = walk->serving;

	if (state->unknown >> REGISTER_FP & 1)
		return false;
	for (u32 i = kernel_walk_position(serving, state);
	     i < serving->task->address_count && has_room(walk) && place.is_mapped &&
	     !unwind_rule_is_entry(rule_of(&place)) &&
	     unwind_rule_frame_pointer(rule_of(&place)) == FRAME_POINTER_OWN;
	     i++) {
		place = place_find(walk, serving->addresses[i] - 1);
		frame_add(walk, &place);
	}
	return unwind_rule_is_entry(rule_of(&place));
}

static bool walk_copy(struct walk *walk)
{
	const struct serving *serving = walk->serving;
	const struct user_copy *copy = serving->copy;
	struct unwind_state state = { .unknown = serving->task->unknown_registers,
				      .interrupted = true,
				      .is_32_bit = copy->is_32_bit,
				      .trail = &walk->trail,
				      .memory_address = copy->address,
				      .memory = copy->memory,
				      .memory_bytes = serving->task->copy_bytes - sizeof(*copy) };
	struct place callee = { 0 };
	enum unwind_result result = UNWIND_CALLER;

	memcpy(state.registers, copy->registers, sizeof(state.registers));
	while (result == UNWIND_CALLER && has_room(walk)) {
		const struct place place =
			place_find(walk, state.registers[REGISTER_PC] - !state.interrupted);

		walk->trail.is_broken |= !place.code;
		if (place.is_mapped && !place.code && compiler_step(walk, &state, &result))
			continue;
		result = place.is_mapped ? unwind_step(rule_of(&place), &state) : UNWIND_STUCK;
		lock_mark(walk, &callee, &place);
		if (result == UNWIND_CALLER)
			script_add(walk, state.registers[REGISTER_SP],
				   name_of(&place) && place.binary->runtime &&
					   place.binary->runtime->loop &&
					   !strcmp(name_of(&place), place.binary->runtime->loop));
		frame_add(walk, &place);
		callee = place;
		if (result != UNWIND_STUCK)
			continue;
		walk->trail.is_broken = true;
		/* Without rules, a chain of frame pointers ends with a zero. */
		if (!rule_of(&place) && name_of(&place) && walk->count > 1 && state.unknown &&
		    !state.registers[REGISTER_FP])
			return true;
		return !walk->script_count && walk_beyond_copy(walk, &state, place);
	}
	return result == UNWIND_END;
}

static void trail_answer(const struct walk *walk)
{
	const struct unwind_trail *trail = &walk->trail;
	struct serving *serving = walk->serving;

	if (trail->is_broken || serving->copy->is_32_bit || trail->slots.count > TRAIL_MAX_SLOTS)
		return;
	ANSWER(serving, ITEM_TRAIL,
	       (trail->reads_frame_pointer ? TRAIL_READS_FRAME_POINTER : 0U) |
		       (trail->reads_link ? TRAIL_READS_LINK : 0U),
	       trail->slots.count);
	vec_each(&trail->slots, slot)
		buffer_add_varint(&serving->answer, *slot - serving->copy->address);
}

static void subject_answer(const struct walk *walk, const struct subject *subject)
{
	struct serving *serving = walk->serving;
	const struct attachment *interpreter = &subject->interpreter;

	if (interpreter->self && !serving->task->is_enrolled) {
		answer_begin(serving, ITEM_LAYOUT, NULL, 0);
		buffer_add_sized(&serving->answer, interpreter->type->layout(interpreter->self),
				 sizeof(struct python_layout));
	}
	if (!walk->has_unnamed_code || subject->compiler.type)
		return;
	/* A runtime that writes a perf map leaves some stubs out. */
	if (!subject->jit_names.perf_map.offset)
		answer_note(serving, subject->jit_names.dump.inode ? LATE_DUMP_ADVICE : subject->jit_advice ?: GENERAL_ADVICE);
}

void walk_answer(struct serving *serving)
{
	struct walk walk = { serving, .script = serving->script,
			     .script_count = serving->task->script_count };
	bool is_whole = serving->copy ? walk_copy(&walk) : walk_frame_pointers(&walk);

	/* Where the native frames were cut, the interpreter's go on. */
	if (serving->copy && !is_whole)
		script_add(&walk, UINT64_MAX, true);
	if (serving->copy && is_whole)
		trail_answer(&walk);
	if (subject_find(serving))
		subject_answer(&walk, subject_find(serving));
	is_whole &= serving->task->script_count < SCRIPT_FRAMES_MAX &&
		    walk.listed.count < SCRIPT_FRAMES_MAX;
	ANSWER(serving, ITEM_END,
	       (is_whole ? END_IS_WHOLE : 0U) | (walk.has_listed ? END_LISTED : 0U) |
		       (subject_find(serving) ? END_KEEPS_PROCESS : 0U));
	vec_release(&walk.trail.slots);
	vec_release(&walk.listed);
}
