// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the request that each one beneath a stacked device serves, and gives it that one's owner.
 * The kernel says only which sector of the device above a bio is for, and not always that.
 */
#pragma once

#include "base/map.h"
#include "record/sources/recording.h"

/* All zeros is an empty one. Only the pipeline thread uses it. */
struct layers {
	struct map devices; /* by number */
	VEC(struct stacked_device *) loops;
	struct map open; /* the requests in flight on devices that can lie on others, by key */
	struct map places; /* the same, by each region that they touch, and by their submission */
};

/* Call it after submissions_observe(). */
void layers_observe(struct layers *layers, struct recording *recording);
void layers_release(struct layers *layers);
