// SPDX-License-Identifier: GPL-2.0-or-later
/* The runtimes' own tables. An input is a process's whole memory, as runtime_seeds.py lays it out.
 */
#include "base/units.h"
#include "symbols/runtimes/runtime.h"
#include "tests/fuzz/fuzz.h"

#define STEPS 16
#define THREAD_POINTER 1
#define PROGRAM_COUNTER_AT 0x88
#define STACK_POINTER_AT 0x90

static void frame_check(struct runtime_frame frame)
{
	require(strlen(frame.name) + strlen(frame.source) < MIB);
}

static void scripts_read(const struct runtime_type *type, void *self)
{
	AUTO_VEC struct script_frames frames = { 0 };

	type->list(self, THREAD_POINTER, &frames);
	vec_each(&frames, frame)
		if (frame->position != SCRIPT_ANCHOR)
			frame_check(type->name(self, frame));
}

static void compiled_read(const struct runtime_type *type, void *self, struct unwind_state state)
{
	AUTO_VEC struct runtime_frames frames = { 0 };
	enum unwind_result result = UNWIND_CALLER;

	for (unsigned step = 0; step < STEPS && result == UNWIND_CALLER; step++) {
		frames.count = 0;
		result = type->step(self, &state, &frames);
		vec_each(&frames, frame)
			frame_check(*frame);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	static const struct runtime_type *const types[] = { &python_runtime, &hotspot_runtime };
	AUTO_CLOSE int fd = memory_file(data, size_bytes);
	const struct memory memory = { fd };
	struct unwind_state state = { .memory = data,
				      .memory_bytes = size_bytes,
				      .interrupted = true };
	u64 exports[RUNTIME_EXPORTS_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(exports); i++)
		exports[i] = sizeof(u64) * (i + 1);
	state.registers[REGISTER_PC] = memory_word(&memory, PROGRAM_COUNTER_AT);
	state.registers[REGISTER_SP] = memory_word(&memory, STACK_POINTER_AT);
	state.registers[REGISTER_FP] = state.registers[REGISTER_SP] + 4 * sizeof(u64);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		AUTO_FREE char *note = NULL;
		void *self = types[i]->attach(&memory, exports, &note);

		if (!self)
			continue;
		if (types[i]->list)
			scripts_read(types[i], self);
		if (types[i]->step)
			compiled_read(types[i], self, state);
		types[i]->free(self);
	}
	return 0;
}
