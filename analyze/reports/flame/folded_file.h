// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the folded stacks of any tool: "root;caller;leaf COUNT" on each line. */
#pragma once

#include "analyze/render/flame/flame_tree.h"
#include "base/error.h"

struct folded_file {
	/* Set by the caller. */
	struct flame_tree *tree;
	bool reverse;
	void (*complain)(void *context, u64 line, const char *problem); /* the line is skipped */
	void *context;
	double scale; /* multiplies each count */
	struct flame_tree *before; /* optional: each line has two counts, and the first goes here */
	/* Counted by the reader. */
	u64 good_lines, bad_lines;
	u64 lines_with_two_counts;
};

/* Whether a file that starts with these bytes is text, and so no capture. */
bool folded_file_is_text(const u8 *start, size_t size_bytes);

/* Takes UTF-8, or UTF-16 with its byte-order mark. Fails only if @fd cannot be read. */
bool folded_file_read(struct folded_file *file, int fd, struct error *err);
