// SPDX-License-Identifier: GPL-2.0-or-later
/* A second analysis of the same inputs and all their kinds, for passes that run on another thread
 * beside the first's. */
#pragma once

#include "analyze/query/analysis.h"

/* All zeros has not been started. What its passes fill must be released before it is. */
struct twin {
	struct query query;
	struct replay_tables tables;
	struct analysis analysis;
	struct workers *thread;
	size_t earlier_notes; /* of the first analysis */

	bool (*run)(void *context, struct analysis *analysis, struct error *err);
	void *context;
	bool ok;
	struct error err;
};

/* Calls @run on another thread. Where that cannot be done, it calls it at once, with @analysis,
 * and returns its result. twin_finish() must follow in any case. */
bool twin_start(struct twin *twin, struct analysis *analysis,
		bool (*run)(void *context, struct analysis *analysis, struct error *err),
		void *context);

/* Gives the result of that call, and puts its notes where they would then have been. */
bool twin_finish(struct twin *twin, struct analysis *analysis, struct error *err);
void twin_release(struct twin *twin);
