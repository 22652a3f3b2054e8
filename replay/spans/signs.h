// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel frames of a stack say, by their names. */
#pragma once

#include "format/names.h"

/* A list of them ends with a NULL prefix, and the meaning of a stack that has none. */
struct sign {
	const char *prefix;
	int meaning;
};

enum wait_sign {
	SIGN_OTHER,
	SIGN_FUTEX,
	SIGN_LOCK,
	SIGN_IO,
	SIGN_RING, /* io_uring, which may wait for a disk or for a socket */
	SIGN_SLEEP,
	SIGN_SIGNAL,
	SIGN_POLL, /* for any of several descriptors or clients; or for none */
	SIGN_READ,
	SIGN_CHILD,
	SIGN_ROOM,
	SIGN_MEMORY,
	SIGN_FROZEN,
};

int sign_find(const struct sign *signs, const struct stack *stack);
bool stack_has(const struct stack *stack, const char *prefix);

/* For the stack of a wait. stack_site() remembers it. */
enum wait_sign wait_sign_find(const struct stack *stack);
