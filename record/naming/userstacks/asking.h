// SPDX-License-Identifier: GPL-2.0-or-later
/* Has the namer work on stacks or a variable, and makes frames of its answer. */
#pragma once

#include "record/naming/userstacks/binaries.h"
#include "record/naming/userstacks/link.h"
#include "record/naming/userstacks/memo.h"
#include "record/naming/userstacks/processes.h"
#include "record/naming/userstacks/userstacks.h"

#define NAMER_NOTES_MAX 8

/* Set the first four members, and `pressure` in the link. */
struct asking {
	struct names *names;
	struct processes *processes;
	struct binaries *binaries;
	int layouts_fd; /* the BPF map python_layouts */
	struct link link;
	struct memo memo;
	u32 last_process;
	struct strings notes; /* about names that are missing; each once */
};

/* A stack's frames so far, each with a reference. */
struct frame_room {
	struct frame **frames;
	u32 count, room;
};

static inline void frames_add(struct frame_room *into, struct frame *const *frames, u32 count)
{
	for (u32 i = 0; i < count && into->count < into->room; i++)
		into->frames[into->count++] = name_hold(frames[i]);
}

static inline void frames_drop(struct frame_room *frames)
{
	while (frames->count)
		name_drop(frames->frames[--frames->count]);
}

struct question {
	struct process *process;
	const struct user_stack *stack;
	const struct user_copy *copy; /* may be NULL */
	size_t copy_bytes; /* with any script frames */
	u64 unknown_registers;
};

/* Fills the empty @frames. It fails, and leaves them empty, if the namer gives no answer. */
bool asking_walk(struct asking *asking, const struct question *question, struct frame_room *frames,
		 bool *is_whole);

/* For one message. A larger one would need more contiguous memory of the kernel. */
#define QUESTIONS_MAX 64
#define QUESTIONS_MAX_BYTES (80U << 10)

/* How much of a message it takes, at most. */
size_t question_bytes(const struct question *question);

/* Asks them all at once, and only remembers the answers. None has script frames. */
void asking_learn(struct asking *asking, const struct question *questions, size_t count);

/* The variable at @address, which lies after the code @mapping; or NULL. */
const struct variable *asking_variable(struct asking *asking, struct process *process,
				       const struct mapping *mapping, u64 address, u64 time_ns);

/* A reference to the frame of generated code. @process and @name may be NULL. */
struct frame *generated_frame(struct asking *asking, struct process *process, u64 address,
			      struct text *name);

/* For files_sweep() and struct processes: @context is the struct asking. */
void asking_forget_binary(void *context, struct binary *binary);
void asking_forget_process(void *context, const struct process *process);

void asking_release(struct asking *asking);
