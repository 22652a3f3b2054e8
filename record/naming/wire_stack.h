// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the user's part in a ring's stack. */
#pragma once

#include "bpf/wire/wire.h"
#include "record/naming/userstacks/userstacks.h"

/* Its count is 0 if there is none. */
static inline struct user_stack wire_stack_user(const struct wire_stack *wire, size_t size_bytes,
						u64 time_ns)
{
	const void *rest = wire->addresses + wire->kernel_count + wire->user_count;

	return (struct user_stack){
		.pid = wire->pid,
		.tid = wire->tid,
		.time_ns = time_ns,
		.addresses = wire->addresses + wire->kernel_count,
		.count = wire->user_count,
		.copy = wire->flags & WIRE_STACK_WITH_COPY ? rest : NULL,
		.copy_bytes = size_bytes - (size_t)((const char *)rest - (const char *)wire),
		.sleep = wire->flags & WIRE_STACK_WITH_SLEEP ? rest : NULL,
		.is_sample = wire->flags & WIRE_STACK_SAMPLED,
	};
}
