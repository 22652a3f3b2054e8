// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "record/cli/recorder.h"

/* Notes the facts of the machine and of this run, and returns the time at which the capture starts.
 */
u64 facts_note(struct recorder *recorder);
