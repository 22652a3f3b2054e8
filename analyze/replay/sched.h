// SPDX-License-Identifier: GPL-2.0-or-later
/* What the spans of `sched` know beyond their fields. */
#pragma once

#include "analyze/spans/span.h"

/* Of a runq span, the time for which krec's own threads had the CPU. 0 for any other kind. */
u64 runq_recorder_ns(const struct span *span);
