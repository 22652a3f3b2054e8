// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No tracepoint shows who submits a bio that io.max holds back, or when. A kprobe does, and is
 * attached only where there is such a limit. Without it, those requests are marked as not timed.
 */
#pragma once

#include "record/sources/recording.h"

/* All zeros has not been tried. */
struct limit_probe {
	int link;
	bool was_tried;
};

/* Whether some cgroup of version 2 has an io.max. */
bool io_limits_exist(void);
/* Only the first call does anything. */
void limit_probe_attach(struct limit_probe *probe, struct recording *recording);
