// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests, with the loaded programs of bpf/sources/checks.bpf.c, what krec assumes of this kernel. */
#pragma once

#include "record/ring/rings.h"

/* Makes clock_now_ns() the clock that programs read, which a time namespace does not shift. */
void checks_align_clock(const struct loader *loader, const struct rings *rings);

/* Whether the preempt count, where and as the programs read it, tells a task from an interrupt. */
bool checks_context_holds(const struct loader *loader, const struct rings *rings);

/* Whether a task can be preempted inside a program on a raw tracepoint. */
bool checks_tracepoints_preemptible(const struct loader *loader, const struct rings *rings);
