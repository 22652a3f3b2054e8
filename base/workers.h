// SPDX-License-Identifier: GPL-2.0-or-later
/* Jobs that run on other threads and come back in the order in which they were given. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct workers;

/* With no threads, or if none can be started, a job runs as it is given. */
struct workers *workers_new(unsigned threads, size_t max_jobs, void (*run)(void *job));

/* Every job must have been taken. */
void workers_free(struct workers *workers);

/* Jobs given and not yet taken. Giving needs fewer than max_jobs. */
size_t workers_pending(const struct workers *workers);
void workers_give(struct workers *workers, void *job);

/* The oldest job, once it has run. NULL if there is none, or if it would have to @wait. */
void *workers_take(struct workers *workers, bool wait);
