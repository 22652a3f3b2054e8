// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Ends the calls that a Go program's goroutines are in when it exits or execs. No probe sees that,
 * and they would otherwise stay open for the rest of the capture.
 */
#pragma once

#include "base/map.h"

struct recording;

/* Only the pipeline's thread uses it while the recording runs. All zeros is an empty one. */
struct goroutines {
	struct map trees; /* the open calls of each, by its key */
};

void goroutines_observe(struct goroutines *goroutines, struct recording *recording);
void goroutines_release(struct goroutines *goroutines);
