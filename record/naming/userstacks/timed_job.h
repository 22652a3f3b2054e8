// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a job that might never return, such as a read from a hung file server, on a helper thread,
 * and gives up on it after a while. One thread at a time may use a `struct errands`.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/vec.h"

typedef void errand_step(void *job);

/* All zeros is ready for use. */
struct errands {
	struct helper *ready;
	VEC(struct helper *) stuck;
};

/*
 * Returns whether @run(@job) finished in time. If not, @job is no longer the caller's: it goes to
 * @discard, on any thread, at any later time. So it must point to nothing that it does not own.
 */
bool errand_run(struct errands *errands, errand_step *run, errand_step *discard, void *job);

/* Whether any job that was given up has still not finished. */
bool errands_are_stuck(struct errands *errands);

void errands_release(struct errands *errands);

/* pthread_create() with every signal blocked in the new thread. */
bool quiet_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context);
