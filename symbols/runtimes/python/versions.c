// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures are from offsetof() on each version's own headers; `make test-runtimes` checks them.
 */
#include "symbols/runtimes/python/versions.h"

#define TOLD_COOKIE "xdebugpy"
#define TOLD_FREE_THREADED 16
#define TOLD_INTERPRETERS 40
#define TOLD_INTERPRETER_NEXT 64

#define CODE_FROM_3_11 .code_name = 128, .code_file = 112, .code_lines = 136

/* Here `interpreters` is an offset in _PyRuntime. */
static const struct python_version versions[] = {
	{ { 32, 10, .interpreter_threads = 8, .thread_next = 8, .thread_id = 176,
	    .thread_frame = 24, .thread_cframe = 48, .cframe_previous = 8, .frame_previous = 24,
	    .frame_code = 32, .frame_position = 96, .code_name = 112, .code_file = 104,
	    .code_lines = 120, .code_first_line = 40 },
	  0,
	  48,
	  72 },
	{ { 40, 11, .interpreter_threads = 16, .thread_next = 8, .thread_id = 152,
	    .thread_cframe = 56, .cframe_frame = 8, .cframe_previous = 16, .frame_previous = 48,
	    .frame_code = 32, .frame_position = 56, .frame_marker = 68, CODE_FROM_3_11,
	    .code_first_line = 72 },
	  184,
	  48,
	  72 },
	{ { 40, 12, .interpreter_threads = 72, .thread_next = 8, .thread_id = 136,
	    .thread_cframe = 56, .frame_previous = 8, .frame_position = 56, .frame_marker = 70,
	    CODE_FROM_3_11, .code_first_line = 68 },
	  192,
	  40,
	  56 },
	{ { 0, 13, .thread_next = 8, .frame_previous = 8, .frame_position = 56, .frame_marker = 70,
	    CODE_FROM_3_11, .code_first_line = 68 },
	  200,
	  40,
	  56,
	  72,
	  184,
	  192 },
	{ { 0, 14, .thread_next = 8, .frame_previous = 8, .frame_position = 56, .frame_marker = 74,
	    CODE_FROM_3_11, .code_first_line = 68 },
	  208,
	  40,
	  56,
	  72,
	  208,
	  216 },
	{ { 0, 15, .thread_next = 8, .frame_previous = 8, .frame_position = 56, .frame_marker = 74,
	    CODE_FROM_3_11, .code_first_line = 68 },
	  208,
	  40,
	  56,
	  72,
	  208,
	  240 },
};

static bool told_read(const struct memory *memory, u64 runtime, struct python_version *version)
{
	struct python_layout *layout = &version->layout;
	char cookie[sizeof(TOLD_COOKIE)] = "";

	memory_read(memory, runtime, cookie, sizeof(cookie) - 1);
	layout->interpreters = memory_word(memory, runtime + TOLD_INTERPRETERS);
	layout->interpreter_next = (u16)memory_word(memory, runtime + TOLD_INTERPRETER_NEXT);
	layout->interpreter_threads = (u16)memory_word(memory, runtime + version->told_threads);
	layout->thread_frame = (u16)memory_word(memory, runtime + version->told_thread_frame);
	layout->thread_id = (u16)memory_word(memory, runtime + version->told_thread_id);
	return !strcmp(cookie, TOLD_COOKIE) && !memory_word(memory, runtime + TOLD_FREE_THREADED);
}

bool python_version_find(const struct memory *memory, u64 runtime, unsigned minor,
			 struct python_version *version)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].layout.minor_version != minor)
			continue;
		*version = versions[i];
		if (version->told_threads && !told_read(memory, runtime, version))
			return false;
		version->layout.interpreters += runtime;
		return true;
	}
	return false;
}
