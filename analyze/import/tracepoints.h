// SPDX-License-Identifier: GPL-2.0-or-later
/* Each tracepoint becomes a kind. Those of the scheduler and the block layer make spans as well. */
#pragma once

#include "analyze/import/declared.h"
#include "analyze/import/requests.h"
#include "analyze/import/scheduling.h"

struct tracepoints {
	struct threads threads;
	struct extensions extensions;
	struct scheduling scheduling;
	struct requests requests;
	struct map known; /* by id */
};

/* @tracepoints is all zeros. */
void tracepoints_init(struct tracepoints *tracepoints);
void tracepoints_convert(struct tracepoints *tracepoints, struct import *import,
			 const struct hit *hit);

/* At the end of each reading. */
void tracepoints_finish(struct tracepoints *tracepoints, struct import *import);
void tracepoints_release(struct tracepoints *tracepoints);
