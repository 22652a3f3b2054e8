// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells bpf/lib/context.h how to reach the preempt count on this kernel. */
#pragma once

#include <bpf/btf.h>

#include "bpf/wire/wire.h"

/*
 * Points the placeholders in @image at the per-CPU variable. Where programs cannot name it, this
 * gives its distance from the run queue. False if neither way works.
 */
bool preempt_count_locate(const struct btf *kernel, void *image, size_t size_bytes,
			  struct context_settings *out);

/* For a kernel on which the count is not as assumed: programs then take everything for a task. */
void preempt_count_disown(struct context_settings *settings);

/* Whether counts that were read in a task and in an interrupt fit. 0 is a count that was not read.
 */
bool preempt_counts_agree(const struct context_settings *settings, u64 in_task, u64 in_interrupt);
