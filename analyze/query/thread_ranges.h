// SPDX-License-Identifier: GPL-2.0-or-later
/* Stretches of each thread's time, for finding the spans that lie inside one. */
#pragma once

#include "replay/spans/span.h"

/* All zeros is an empty set. It takes 16 bytes for each stretch that is not inside another. */
struct periods {
	struct map threads;
};

void periods_add(struct periods *periods, const struct span *span);

/* Call it after the last periods_add(), and before periods_hold(). */
void periods_settle(struct periods *periods);

/* Whether all of @span is inside a single stretch of its thread. A sample is its first moment. */
bool periods_hold(const struct periods *periods, const struct span *span);

void periods_release(struct periods *periods);
