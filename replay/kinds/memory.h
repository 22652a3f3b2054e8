// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/spans/span.h"

/* What the thread of a `fault` or `reclaim` span was doing, in a few words. */
const char *memory_stall_describe(const struct span *span);
