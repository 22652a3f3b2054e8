// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the functions of the next burst, from the samples and from what earlier bursts saw. */
#pragma once

#include "record/sources/calls/calls.h"

/* All zeros to start with. */
struct hot_paths {
	struct map roots; /* of struct hot_root, by address */
};

/* Fills @chosen with up to @limit probes, of roots and of what is @beneath them; none if nothing is
 * hot. */
void hot_paths_choose(struct hot_paths *hot, struct calls *calls, size_t limit, bool beneath,
		      struct probe_list *chosen);
void hot_paths_release(struct hot_paths *hot);
