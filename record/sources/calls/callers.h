// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns the stack that is walked for each new path (bpf/lib/call_paths.h) into the functions that
 * lie between the two probed calls. It runs on the pipeline's thread.
 */
#pragma once

#include <pthread.h>

#include "record/sources/calls/probe.h"
#include "record/sources/calls/search.h"
#include "record/sources/calls/tail_calls.h"

struct sightings {
	VEC_MEMBERS(struct sighting);
};

struct callers {
	const struct probes *probes;
	struct tail_calls tail_calls;
	bool indexes; /* whether it may take the time to look behind indirect calls */
	bool wide; /* as of the event in hand */
	struct map probed; /* the same: probes, by address */
	pthread_mutex_t lock;
	struct sightings untimed;
};

void callers_observe(struct callers *callers, const struct probes *probes,
		     struct recording *recording, bool indexes);
void callers_release(struct callers *callers);

/* The functions without a probe that were found on paths since the last call. Free `items`. */
struct sightings callers_take(struct callers *callers);
