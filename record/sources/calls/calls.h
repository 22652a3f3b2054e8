// SPDX-License-Identifier: GPL-2.0-or-later
/* The state of the source `calls`, which the files of this folder share. */
#pragma once

#include <stdatomic.h>

#include "record/sources/calls/backends.h"
#include "record/sources/calls/calibration.h"
#include "record/sources/calls/call_arguments.h"
#include "record/sources/calls/callers.h"
#include "record/sources/calls/paths.h"
#include "record/sources/calls/uprobes/goroutines.h"
#include "record/sources/calls/uprobes/sites.h"
#include "record/sources/recording.h"

#define DEPTH_UNLIMITED 126

struct calls_options {
	struct strings functions, earlier_captures;
	u64 depth; /* one more than was given; 0 if it was not */
	u64 every, max_functions;
	bool no_wide;
	u64 backend; /* one more than the enum call_backend; 0 for a choice by measurement */
};

struct calls {
	struct calls_options options;
	struct recording *recording;
	struct catalog catalog;
	struct probes probes;
	struct probe_list roots;
	struct backends backends;
	struct calibration calibration;
	struct paths paths;
	struct callers callers;
	struct sites sites;
	struct goroutines goroutines;
	struct call_arguments arguments;

	/* How -f goes on finding functions; see tree.c. */
	enum call_backend inner_backend;
	u64 attach_ns; /* of one function, where they are attached one by one */
	u64 patch_ns; /* that, less loading its programs */
	size_t room; /* for more probes beneath the roots */
	struct probe_list guessed; /* by a scan, to be attached after the wide stage */
	struct probe_list unexplored; /* attached, and not yet seen to fire */
	size_t wide_count; /* of the functions in the wide stage, or 0 if there is none */
	struct skipped skipped; /* already reported */
	u64 skipped_read_ns, interrupt_trees;
	u64 harmless_skips; /* of inner functions that can have been beneath no root */

	/* The prober is the thread that attaches probes while the recording runs. */
	pthread_t prober;
	bool prober_started;
	atomic_bool stopping;
	int wake_fd;
};

static inline u32 calls_max_depth(const struct calls *calls)
{
	return calls->options.depth ? (u32)MIN(calls->options.depth - 1, DEPTH_UNLIMITED)
				    : DEPTH_UNLIMITED;
}

/* Whether changing the kernel's code is so slow, as under an emulator, that doing it to every
 * function would outlast a recording. */
bool calls_patch_slowly(const struct calls *calls);

/* Sets every CPU's GENERATION(). */
void calls_arm(struct calls *calls, u32 generation);

/* Whether the probe has been seen beneath a root. */
bool calls_fired(struct calls *calls, const struct probe *probe);

/* Entries of probed functions so far, on all CPUs. */
u64 calls_hits(const struct calls *calls);

/* For the prober thread, where the workload pays for every moment that it waits. Best effort. */
void calls_hurry(void);

/* Sleeps on the prober thread. False as soon as the recording ends. */
bool calls_pause(struct calls *calls, u64 duration_ns);

/* Counts as loss what the kernel has skipped since the last call. */
void calls_count_skipped(struct calls *calls);
