// SPDX-License-Identifier: GPL-2.0-or-later
/* `-f`: goes on finding the functions beneath the roots while recording. */
#pragma once

#include "record/sources/calls/calls.h"

/* Runs on the prober thread, until the recording ends. */
void growth_run(struct calls *calls);
