// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a job that might never return, such as a read from a hung file server, on a helper thread,
 * and gives up on it after a while. One thread at a time may use a `struct timed_jobs`.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/vec.h"
#include "record/naming/userstacks/patience.h"

typedef void timed_job_step(void *job);

/* All zeros is ready for use. */
struct timed_jobs {
	struct pressure pressure;
	struct helper *ready;
	VEC(struct helper *) stuck;
};

/*
 * Returns whether @run(@job) finished in time. If not, @job is no longer the caller's: it goes to
 * @discard, on any thread, at any later time. So it must point to nothing that it does not own.
 */
bool timed_job_run(struct timed_jobs *timed_jobs, timed_job_step *run, timed_job_step *discard,
		   void *job);

/* Whether any job that was given up has still not finished. */
bool timed_jobs_are_stuck(struct timed_jobs *timed_jobs);

void timed_jobs_release(struct timed_jobs *timed_jobs);

/* pthread_create() with every signal blocked in the new thread. */
bool quiet_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context);
