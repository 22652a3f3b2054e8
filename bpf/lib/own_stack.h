// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From Linux 6.13 a program gets a private stack, one for each CPU. A uprobe's program can be
 * preempted, and nothing then keeps the next thread from running it on that same stack. That
 * corrupts the rings, and can crash the kernel. A program that has a tail call stays on the
 * thread's own stack, even if the call is never made.
 */
#pragma once

#include "bpf/lib/kernel.h"

const volatile u32 never_true;

/* Every uprobe program must start with this. */
static __always_inline void stay_on_own_stack(void *ctx)
{
	if (never_true)
		bpf_tail_call(ctx, NULL, 0);
}
