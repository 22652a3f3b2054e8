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
	/* Where all else on the way has a probe: a like call whose own function has none. */
	void (*twin)(int argument);
	u64 own_ns; /* of the function itself */
	s64 bare_ns; /* of one call, less one of the twin, in 1/256 ns */
	u64 twin_bare_ns; /* of the twin alone, likewise */
	u64 cost_ns, idle_ns; /* of one probed call, recorded and not */
	/* From trial_run_tail(), or 0: the cost of a recorded tail call, and of its caller. */
	u64 tail_cost_ns, caller_cost_ns;
	bool done;
};

/* After those of the back ends, a trial with a twin: for the wide probes, or else for tail calls.
 */
#define TRIAL_TWINNED BACKEND_COUNT
/* The wide probe that the kernel takes longest to find. */
#define TRIAL_FAR (TRIAL_TWINNED + 1)

struct trial_call {
	u64 function, duration_ns;
};

struct calibration {
	struct trial trials[TRIAL_FAR + 1];
	/* Only the pipeline's thread uses these. */
	u64 entered_ns;
	VEC(struct trial_call) calls;
};

void calibration_observe(struct calibration *calibration, struct recording *recording);
void calibration_release(struct calibration *calibration);

/* The name of a function that is safe to try a probe on. */
const char *trial_function_name(void);

/* Before the programs are loaded: gives uprobes their trial function, if krec can read its own
 * file. */
void trial_plan_user(struct calibration *calibration, struct probes *probes, struct sites *sites);

/* Whether the roots leave too few functions for trials, which must then be over before them. */
bool trials_are_crowded(const struct probes *probes);

/*
 * @which is a back end, TRIAL_TWINNED or TRIAL_FAR. Before its first probe: chooses and times the
 * function. NULL if there is none, or it has been attached.
 */
struct probe *trial_prepare(struct calibration *calibration, struct probes *probes, unsigned which);

/* With that probe attached, and unless it is `done`: measures it, and notes the result. */
void trial_run(struct calibration *calibration, struct recording *recording, unsigned which);

/*
 * After trial_run() of TRIAL_TWINNED, with TRIAL_FAR among the wide probes too: what each of their
 * `lookup_steps` costs, in picoseconds.
 */
u64 trial_run_lookup(const struct calibration *calibration);

/* The function that reaches a system call by a tail call, if there is one and it is free for a
 * trial. */
struct probe *trial_tail_caller(struct probes *probes);

/* With that and the probe of TRIAL_TWINNED attached by @backend, and before its trial_run(). */
void trial_run_tail(struct calibration *calibration, struct recording *recording,
		    enum call_backend backend);
