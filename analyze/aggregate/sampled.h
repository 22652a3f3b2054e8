// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading the stack of a sample or of a wait as a path of calls. */
#pragma once

#include "replay/spans/span.h"

#define SAMPLED_KINDS kinds_with(PROPERTY_SAMPLE | WAIT_PROPERTIES)

/*
 * The innermost frame of @stack, the named stack of @span, that is a part of the thread's
 * own path. A wait's stack ends in the scheduler, which every wait shares.
 */
u32 sampled_leaf(const struct span *span, const struct stack *stack);
