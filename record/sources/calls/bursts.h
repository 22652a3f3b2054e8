// SPDX-License-Identifier: GPL-2.0-or-later
/* `calls` without `-f`: measures the hottest kernel paths for moments, within a budget. */
#pragma once

#include "record/sources/calls/calls.h"

/* Runs on the prober thread, until the recording ends. */
void bursts_run(struct calls *calls);

/* Before the recording: the verifier would cost the workload more than a burst does. */
void bursts_load(struct calls *calls);
