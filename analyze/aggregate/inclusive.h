// SPDX-License-Identifier: GPL-2.0-or-later
/* The inclusive columns of `top -k cpu`: a sample counts for every function and object in it. */
#pragma once

#include "analyze/aggregate/summary.h"

/* After the spans and before the rows. It adds groups for those that were only ever callers. */
void inclusive_settle(struct summary *summary);
