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
	/* If not 0, it is only a picture of at most this size, for a page that has its own script.
	 */
	size_t picture_bytes;
};

/* As 0xRRGGBB, for a frame of @label, or for NULL the root. Black text can be read on any. */
u32 flame_colour(const struct flame_label *label);

/* Appends the element, which can be a file of its own or one of several in an HTML page. */
void flame_draw(const struct flame_tree *tree, const struct flame_look *look, struct buffer *out);
