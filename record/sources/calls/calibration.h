// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Measures what a probe costs, on a function that does next to nothing and that nobody asked about.
 *
 * The recorder calls it in a loop without and with the probe, which gives the whole cost. The
 * probe's own events say how much of that falls between its two timestamps.
 */
#pragma once

#include "record/output/pipeline.h"
#include "record/sources/calls/probe.h"

struct sites;

struct trial {
	struct probe *probe; /* attach it with the back end's others */
	void (*call)(int argument);
	u64 bare_ns; /* of one call, in 1/256 ns */
	u64 cost_ns, idle_ns; /* of one probed call, recorded and not */
	bool done;
};

struct calibration {
	struct trial trials[BACKEND_COUNT];
	/* Only the pipeline's thread uses these. */
	u64 entered_ns;
	struct numbers durations;
};

void calibration_observe(struct calibration *calibration, struct recording *recording);
void calibration_release(struct calibration *calibration);

/* The name of a function that is safe to try a probe on. */
const char *trial_function_name(void);

/* Before the programs are loaded: gives uprobes their trial function, if krec can read its own
 * file. */
void trial_plan_user(struct calibration *calibration, struct probes *probes, struct sites *sites);

/* Before the back end's first probe: chooses and times the function. NULL if there is none. */
struct probe *trial_prepare(struct calibration *calibration, struct probes *probes,
			    enum call_backend backend);

/* With that probe attached: measures it, and notes the result. */
void trial_run(struct calibration *calibration, struct recording *recording,
	       enum call_backend backend);
