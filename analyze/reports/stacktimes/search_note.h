// SPDX-License-Identifier: GPL-2.0-or-later
/* What krec may have missed beneath the roots. */
#pragma once

#include "analyze/query/analysis.h"

/* After a pass over calls. Returns whether there was anything to note. */
bool search_note(struct analysis *analysis);
