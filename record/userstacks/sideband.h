// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows mmap, exec, fork and exit, with a thread that pins each mapped file at once. */
#pragma once

#include "base/error.h"
#include "record/userstacks/changes.h"

struct sideband;

/* Follows the processes in @pids and their descendants, or all if there are none. */
struct sideband *sideband_new(struct files *files, const struct numbers *pids, struct error *err);
void sideband_free(struct sideband *sideband);

/* Appends, in no order, every change before the time that it returns, and maybe some later. */
u64 sideband_take(struct sideband *sideband, struct changes *changes);

/* Whether there has been any CHANGE_LOSS. */
bool sideband_overflowed(const struct sideband *sideband);
