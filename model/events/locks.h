// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `locks`. */
#pragma once

/*
 * A wait for a kernel lock, which began `elapsed_ns` ago, has ended. The task is the one that was
 * running: in a `context` other than CONTEXT_TASK, merely the interrupted one.
 */
#define FIELDS_LOCK_WAIT(FIELD) \
	FIELD(UINT, elapsed_ns, PUBLIC) \
	FIELD(UINT, context, PUBLIC) \
	FIELD(TEXT, lock, PUBLIC) \
	FIELD(STACK, stack, PUBLIC)

#define EVENTS_LOCKS(EVENT) EVENT(lock_wait, FIELDS_LOCK_WAIT, STATELESS)
