// SPDX-License-Identifier: GPL-2.0-or-later
/* What the spans of `sched` know beyond their fields. */
#pragma once

#include "replay/module.h"

/* Of a runq span, the time for which krec's own threads had the CPU. 0 for any other kind. */
u64 runq_recorder_ns(const struct span *span);

/* The key of the task that ended an offcpu span, or 0. It needs the field `waker`. */
u32 offcpu_waker_key(const struct span *span);

/* The start of the thread's open oncpu span, or UINT64_MAX. */
u64 thread_running_since_ns(const struct replay *replay, struct task *task);
