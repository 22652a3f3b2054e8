// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An interpreter's frames change too fast to be read later, so the kernel side lists them along
 * with a stack. The list holds addresses only. Their names are read afterwards, without privileges.
 */
#pragma once

#include "model/event.h"

#define SCRIPT_FRAMES_MAX 256

/* With this position, `code` is instead an address in the native frame that runs the frames before
 * it. */
#define SCRIPT_ANCHOR 0xffffffffU

struct script_frame {
	u64 code;
	u32 position;
	u32 check; /* of the code object, whose memory may be used again before it is read */
};

/* Where one CPython process keeps things. All but the first two are offsets in its structures. */
struct python_layout {
	u64 interpreters; /* the address of the pointer to the first */
	u32 minor_version;
	u16 interpreter_next, interpreter_threads;
	u16 thread_next, thread_id, thread_frame, thread_cframe;
	u16 cframe_frame, cframe_previous;
	u16 frame_previous, frame_code, frame_position, frame_marker;
	u16 code_name, code_file, code_lines, code_first_line;
};
