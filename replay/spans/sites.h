// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the user frames of a wait say, by their names alone. Between a program's own code and the
 * kernel lie layers that only pass the wait on: the C library, a runtime, the program's wrappers.
 * Their names are made of the same few words in every program, so no program needs to be listed.
 */
#pragma once

#include "replay/spans/signs.h"

enum site_hint {
	HINT_LOCK = 1, /* it waits on the way to a lock */
	HINT_SLEEP = 2, /* or only for time to pass */
	HINT_IDLE = 4, /* the thread's main loop waits for work */
	HINT_CONDITION =
		8, /* the C library's condition, semaphore or barrier; or a runtime's parking */
	HINT_JOIN = 16,
	HINT_OUTPUT = 32, /* it waits in order to send */
	HINT_ANY_LOCK =
		64, /* an interpreter's lock, of which it also makes its queues and events */
	HINT_PUSH = 128, /* it waits in order to add to a queue */
};

struct site {
	struct text *name; /* NULL if the stack has none of the program's frames */
	u32 hints;
	enum wait_sign sign; /* what the kernel's frames say */
};

/* The name lives as long as @stack, which may be NULL. */
struct site stack_site(struct stack *stack);

/* Whether @frame is a named function of the program or its libraries, and not the C library's. */
bool frame_is_own(const struct frame *frame);
