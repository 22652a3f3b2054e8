// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording from start to end, as the user sees it. */
#pragma once

#include "record/cli/recorder.h"

/* Runs @argv, which may be empty, and returns krec's exit status. It reports its own failures.
 */
int session_run(struct recorder *recorder, char *const *argv);
