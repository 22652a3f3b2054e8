// SPDX-License-Identifier: GPL-2.0-or-later
/* For people, `diff` of instants, such as tracepoints and page faults: how many there were on each
 * side. */
#pragma once

#include "analyze/aggregate/sides.h"
#include "analyze/render/document.h"

bool counts_compare(struct sides *sides, double threshold, struct document *doc, struct error *err);
