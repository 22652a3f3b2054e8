// SPDX-License-Identifier: GPL-2.0-or-later
/* A differential flame graph: the stacks of `after`, coloured by how each frame's weight changed.
 */
#pragma once

#include "analyze/render/flame/flame_tree.h"

struct flame_change {
	double threshold; /* a change within this part of the smaller weight stays grey */
	double scale; /* makes a weight of `before` comparable with one of `after` */
	/* Optional: another scale for each outermost frame and all beneath it. */
	double (*root_scale)(void *context, const char *root);
	void *context;
	double before_period,
		after_period; /* the weight of one sample, or 0 if there is no noise */

	double gone; /* set to the weight of the stacks that `after` lacks */
};

/* Fills @drawn, which is empty. @before gains frames without weight. */
void flame_change_paint(struct flame_change *change, struct flame_tree *before,
			const struct flame_tree *after, struct flame_tree *drawn);
