// SPDX-License-Identifier: GPL-2.0-or-later
/* From a capture's folded stacks to a flame graph. */
#pragma once

#include "analyze/aggregate/folding.h"
#include "analyze/render/flame/svg.h"

/* Adds the stacks to @tree, and sets the unit of @look. */
void flame_add_folding(struct flame_tree *tree, struct flame_look *look,
		       const struct folding *folding);

/* The two parts of that. The second returns the last frame of @line. */
void flame_take_unit(struct flame_look *look, const struct folding *folding);
struct flame_node *flame_add_line(struct flame_tree *tree, const struct fold_line *line);
