// SPDX-License-Identifier: GPL-2.0-or-later
/* Why a thread was blocked, and what kind of interrupt woke it. Both go by kernel stacks. */
#pragma once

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
	bool spans_capture; /* it lasts for most of the capture */
	bool under_way; /* it began before the capture did */
};

/* For an offcpu span that is being delivered. */
enum reason reason_of(const struct span *span, const struct blocking *blocking);
const char *reason_name(enum reason reason);

/* "[timer]", "[I/O completion]" or "[network]", if the waker's @stack shows that; or NULL. */
const char *interrupt_purpose(const struct stack *stack);

/* The function that a device's interrupt ran, or NULL. */
struct text *interrupt_handler(const struct stack *stack);
