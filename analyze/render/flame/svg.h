// SPDX-License-Identifier: GPL-2.0-or-later
/* Draws a flame graph as one SVG element, which needs nothing else and stays under 5 MB. */
#pragma once

#include "analyze/render/flame/flame_tree.h"
#include "base/buffer.h"

enum flame_unit {
	UNIT_COUNT,
	UNIT_NS,
	UNIT_BYTES,
};

/* The texts may hold any bytes. */
struct flame_look {
	const char *title;
	const char *subtitle; /* may be NULL */
	struct strings warnings; /* what the reader must know before trusting the graph */
	struct strings notes;
	enum flame_unit unit;
	const char *counted; /* for UNIT_COUNT: "samples" */
	bool icicle; /* the root is at the top */
	size_t most_bytes; /* for the frames; 0 allows what a file of its own may take */
};

/* Appends the element, which can be a file of its own or one of several in an HTML page. */
void flame_draw(const struct flame_tree *tree, const struct flame_look *look, struct buffer *out);
