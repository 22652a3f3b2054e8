// SPDX-License-Identifier: GPL-2.0-or-later
/* Why a thread was blocked, and what kind of interrupt woke it. Both go by stacks. */
#pragma once

#include "replay/kinds/sched/sched.h"
#include "replay/spans/span.h"

enum reason {
	REASON_LOCK,
	REASON_FUTEX,
	REASON_IO,
	REASON_SLEEP,
	REASON_POLL,
	REASON_IDLE,
	REASON_OTHER,
};

struct blocking {
	enum thread_state state;
	enum lock_type lock_type;
	bool iowait;
	u64 holder; /* as in `switch_out` */
	bool spans_capture; /* it lasts for most of the capture */
	bool under_way; /* it began before the capture did */
	bool signalled; /* a signal ended it */
};

/* For an offcpu span that is being delivered. */
enum reason reason_of(const struct span *span, const struct blocking *blocking,
		      const struct stack *waker_stack);

/* As far as can be told when the wait begins. */
enum awaited awaited_of(struct stack *stack, const struct blocking *blocking);

/* Whether the waker's @stack is that of a packet on its way through this machine alone. */
bool wake_is_loopback(const struct stack *stack);
const char *reason_name(enum reason reason);

/* "[timer]", "[I/O completion]" or "[network]", if the waker's @stack shows that; or NULL. */
const char *interrupt_purpose(const struct stack *stack);

/* The function that a device's interrupt ran, or NULL. */
struct text *interrupt_handler(const struct stack *stack);
