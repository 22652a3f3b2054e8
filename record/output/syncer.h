// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread that makes the capture reach the disk, so that no other has to wait for one. */
#pragma once

#include <stdbool.h>

struct syncer;

/* NULL if no thread can be started. */
struct syncer *syncer_new(void);

/* Takes over @fd, and syncs it on a timer. The one that it had is synced once more, and closed. */
void syncer_follow(struct syncer *syncer, int fd);

/* Takes over @fd, to be synced once. */
void syncer_once(struct syncer *syncer, int fd);

/* The errno of the first sync that failed, or 0. */
int syncer_failure(const struct syncer *syncer);

/* Syncs all that it holds, frees it, and returns syncer_failure(). It takes NULL too. */
int syncer_finish(struct syncer *syncer);
