// SPDX-License-Identifier: GPL-2.0-or-later
/* What a function of the kernel is, by its name, where that decides how a stack is read. */
#pragma once

#include <stdbool.h>

enum kernel_role {
	KERNEL_SCHEDULER = 1 << 0, /* every wait, or every preemption, ends in these */
	KERNEL_TRACING = 1 << 1, /* it leads from a tracepoint or a function to a BPF program */
	KERNEL_PROGRAM = 1 << 2, /* a BPF program */
	KERNEL_ENTRY = 1 << 3, /* the first frame of an interrupt or an exception */
	KERNEL_INTERRUPT = 1 << 4, /* of those, the interrupts */
	KERNEL_SOFTIRQ = 1 << 5, /* it runs the softirqs */
};

/* Whether the function has one of @roles. */
bool kernel_function_is(const char *name, unsigned roles);
