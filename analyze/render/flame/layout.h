// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the frames that fit in a file of bounded size, widest first, and places them. */
#pragma once

#include "analyze/render/flame/flame_tree.h"

struct flame_box {
	const struct flame_node *node;
	double start; /* in units of weight */
	u32 depth;
};

struct flame_layout {
	VEC_MEMBERS(struct flame_box); /* each frame, then its callees by name; the root is first */
};

struct flame_budget {
	double least_weight;
	size_t total_bytes;
	size_t (*bytes)(
		void *context,
		const struct flame_box *box); /* asked once for each frame; NULL keeps all */
	void *context;
};

/* A frame that is left out still takes its space, so every layout of a tree agrees. */
struct flame_layout flame_lay_out(const struct flame_tree *tree, const struct flame_budget *budget);
