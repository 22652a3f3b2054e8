// SPDX-License-Identifier: GPL-2.0-or-later
/* The perf maps and jitdump files that --symbols leads to, for generated code that had no names
 * while it was recorded. */
#pragma once

#include "format/names.h"
#include "symbols/debug_files.h"

/* All zeros has read none. */
struct map_files {
	struct map by_object;
	size_t found;
};

/* The name of @frame, if it is unnamed generated code that a map in @index covers; or NULL. */
const char *map_files_name(struct map_files *maps, const struct debug_index *index,
			   const struct frame *frame);
void map_files_release(struct map_files *maps);
