// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lists a thread's Python frames, one step at a time. It is compiled for the kernel, and for
 * threads that are found asleep. The includer defines `u64 python_word(const void *memory, u64
 * address)`, which gives 0 on failure.
 */
#pragma once

#include "model/script_frames.h"

#define PYTHON_STEPS_MAX 4096
/* A thread's id is its thread pointer, or on arm64 the start of the structure that ends there. */
#define PYTHON_THREAD_ID_REACH 4096
#define PYTHON_OWNED_BY_NATIVE_CODE 3
#define PYTHON_POINTER_TAGS 3ULL
#define PYTHON_INLINE static inline __attribute__((always_inline))

/* Set the first four members. @frames has room for SCRIPT_FRAMES_MAX. */
struct python_walk {
	const struct python_layout *layout;
	const void *memory;
	u64 thread_pointer;
	struct script_frame *frames;
	u64 interpreter, thread, frame, cframe;
	u32 count;
};

PYTHON_INLINE u32 python_code_check(const struct python_layout *layout, const void *memory,
				    u64 code)
{
	const u64 mixed = python_word(memory, code + layout->code_name) * 31 +
			  python_word(memory, code + layout->code_file) * 17 +
			  python_word(memory, code + layout->code_lines);

	return (u32)(mixed * 0x9e3779b97f4a7c15ULL >> 32);
}

PYTHON_INLINE void python_frame_add(struct python_walk *walk, u64 code, u32 position, u32 check)
{
	const u64 at = walk->count;

	if (at < SCRIPT_FRAMES_MAX) {
		walk->frames[at] = (struct script_frame){ code, position, check };
		walk->count = (u32)at + 1;
	}
}

/* Moves on through the threads of all interpreters. Returns whether there are more. */
PYTHON_INLINE _Bool python_thread_seek(struct python_walk *walk)
{
	const struct python_layout *layout = walk->layout;

	if (!walk->thread) {
		walk->interpreter =
			python_word(walk->memory,
				    walk->interpreter ? walk->interpreter + layout->interpreter_next
						      : layout->interpreters);
		walk->thread =
			python_word(walk->memory, walk->interpreter + layout->interpreter_threads);
		return walk->interpreter;
	}
	if (walk->thread_pointer - python_word(walk->memory, walk->thread + layout->thread_id) <
	    PYTHON_THREAD_ID_REACH) {
		walk->cframe = python_word(walk->memory, walk->thread + layout->thread_cframe);
		walk->frame = python_word(
			walk->memory, layout->thread_frame ? walk->thread + layout->thread_frame
							   : walk->cframe + layout->cframe_frame);
	}
	walk->thread = python_word(walk->memory, walk->thread + layout->thread_next);
	return 1;
}

/* Returns whether there is more to do. */
PYTHON_INLINE _Bool python_step(struct python_walk *walk)
{
	if (!walk->frame)
		return python_thread_seek(walk);

	const struct python_layout *layout = walk->layout;
	const u8 marker = (u8)python_word(walk->memory, walk->frame + layout->frame_marker);
	const u64 code =
		python_word(walk->memory, walk->frame + layout->frame_code) & ~PYTHON_POINTER_TAGS;
	const u64 position = python_word(walk->memory, walk->frame + layout->frame_position);

	/* From 3.12, each run of the interpreter starts with a frame of its own on the native
	 * stack. */
	if (layout->minor_version >= 12 && marker >= PYTHON_OWNED_BY_NATIVE_CODE)
		python_frame_add(walk, walk->frame, SCRIPT_ANCHOR, 0);
	else
		python_frame_add(
			walk, code,
			(u32)(layout->minor_version == 10 ? position + 1 : position - code) &
				~(1U << 31),
			python_code_check(layout, walk->memory, code));
	if (layout->minor_version == 10 || (layout->minor_version == 11 && marker)) {
		python_frame_add(walk, walk->cframe, SCRIPT_ANCHOR, 0);
		walk->cframe = python_word(walk->memory, walk->cframe + layout->cframe_previous);
	}
	walk->frame = python_word(walk->memory, walk->frame + layout->frame_previous);
	return walk->frame && walk->count < SCRIPT_FRAMES_MAX;
}
