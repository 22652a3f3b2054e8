// SPDX-License-Identifier: GPL-2.0-or-later
/* A language runtime that names its own code, from its tables in the memory of a live process. */
#pragma once

#include <inttypes.h>

#include "model/script_frames.h"
#include "symbols/unwind.h"

/* Another process's, which may end at any time. */
struct memory {
	int fd; /* of /proc/PID/mem */
};

static inline bool memory_read(const struct memory *memory, u64 address, void *into,
			       size_t size_bytes)
{
	return address < INT64_MAX / 2 &&
	       pread(memory->fd, into, size_bytes, (off_t)address) == (ssize_t)size_bytes;
}

/* An unsigned number of up to 8 bytes; 0 on failure. */
static inline u64 memory_number(const struct memory *memory, u64 address, size_t size_bytes)
{
	u64 number = 0;

	return memory_read(memory, address, &number, size_bytes) ? number : 0;
}

static inline u64 memory_word(const struct memory *memory, u64 address)
{
	return memory_number(memory, address, sizeof(u64));
}

struct runtime_frame {
	const char *name;
	const char *source; /* its file, or a word in brackets */
	u32 line; /* or 0 */
};

/* The strings are valid until the runtime is next called. */
struct runtime_frames {
	VEC_MEMBERS(struct runtime_frame);
};

struct script_frames {
	VEC_MEMBERS(struct script_frame);
};

#define RUNTIME_EXPORTS_MAX 16

/* Each function but the first two may be NULL. A runtime's own state is `self`. */
struct runtime_type {
	const char *exports[RUNTIME_EXPORTS_MAX]; /* a binary that has the first is this runtime */
	const char *file_name; /* of that binary, where a stack may not reach it unaided; or NULL */
	const char *loop; /* the function in which an interpreter runs its frames, or NULL */

	/*
	 * @exports has their addresses in the process, or 0. It gives NULL if it cannot yet, or
	 * with a sentence in @note for the caller to free, if it never can.
	 */
	void *(*attach)(const struct memory *memory, const u64 *exports, char **note);
	void (*free)(void *self);

	/* A compiler's: adds the frames at the program counter, if that is its code, and moves
	 * @state to the caller. */
	enum unwind_result (*step)(void *self, struct unwind_state *state,
				   struct runtime_frames *frames);

	/* An interpreter's: how the kernel side finds its frames, how to list those of a sleeping
	 * thread, and their names. */
	const struct python_layout *(*layout)(const void *self);
	void (*list)(void *self, u64 thread_pointer, struct script_frames *frames);
	struct runtime_frame (*name)(void *self, const struct script_frame *frame);

	/* The name of its own lock, if its binary calls @function only to wait for that; or if
	 * @variable holds it. */
	const char *(*lock_of_call)(const char *function);
	const char *(*lock_of_variable)(const char *variable);
};

extern const struct runtime_type python_runtime, hotspot_runtime;
