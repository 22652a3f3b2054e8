// SPDX-License-Identifier: GPL-2.0-or-later
/* Each thread's recent waits and interrupts, for the spans that come without a tree of their own.
 */
#pragma once

#include "replay/kinds/calls/call.h"

/*
 * The stalls within @span, clipped to it, while it is being delivered. It needs `stalls` in the
 * request. They are borrowed: free only `items`.
 */
struct steps stalls_inside(const struct span *span);
