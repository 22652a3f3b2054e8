// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel call paths of krec's own samples, on their way from the pipeline to whoever picks
 * probes. */
#pragma once

#include <pthread.h>

#include "record/sources/calls/catalog.h"

struct frame;
struct recording;

/* Each path is a run of functions of one context, the outermost first, and then a NULL. */
struct paths {
	pthread_mutex_t lock;
	struct recording *recording;
	struct symbol_list waiting;
};

void paths_init(struct paths *paths, struct recording *recording);
void paths_release(struct paths *paths);

/* Those that came since the last call. The caller frees the list. */
struct symbol_list paths_take(struct paths *paths);

/* The number of functions in the path that starts at @path. */
size_t path_length(const struct kernel_symbol *const *path);

/* Of a frame of this kernel: its address, or 0; and its symbol, or NULL. */
u64 frame_address(const struct kallsyms *kallsyms, const struct frame *frame);
const struct kernel_symbol *frame_symbol(const struct kallsyms *kallsyms,
					 const struct frame *frame);
