// SPDX-License-Identifier: GPL-2.0-or-later
/* Which says more of a function: a tree that was measured for moments, or one from samples. */
#pragma once

#include "analyze/aggregate/forest.h"

/* For finished trees, the measured ones first. Puts each pair together, and fills in `evidence`. */
void forest_weigh_evidence(struct forest *forest);
