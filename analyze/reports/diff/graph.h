// SPDX-License-Identifier: GPL-2.0-or-later
/* A differential flame graph: the stacks of `after`, coloured by how each frame's time changed. */
#pragma once

#include "analyze/aggregate/requests.h"
#include "base/buffer.h"

/* Runs its own pass, and appends an SVG file. A change within @threshold stays grey. */
bool diff_graph_draw(struct sides *sides, struct kinds kinds, const struct requests *requests,
		     double threshold, struct buffer *out, struct error *err);
