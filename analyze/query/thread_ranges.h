// SPDX-License-Identifier: GPL-2.0-or-later
/* Ranges of each thread's time, for finding the spans that lie inside one. */
#pragma once

#include "replay/spans/span.h"

/* All zeros is an empty set. It takes 16 bytes for each range that is not inside another. */
struct thread_ranges {
	struct map threads;
};

void thread_ranges_add(struct thread_ranges *ranges, const struct span *span);

/* Call it after the last thread_ranges_add(), and before thread_ranges_hold(). */
void thread_ranges_settle(struct thread_ranges *ranges);

/* Whether all of @span is inside a single range of its thread. A sample is its first moment. */
bool thread_ranges_hold(const struct thread_ranges *ranges, const struct span *span);

void thread_ranges_release(struct thread_ranges *ranges);
