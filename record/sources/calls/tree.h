// SPDX-License-Identifier: GPL-2.0-or-later
/* `-f`: probes the roots and what lies beneath them, and goes on finding more while recording. */
#pragma once

#include "record/sources/calls/calls.h"

bool tree_attach(struct calls *calls, struct error *err);

/* Runs on the prober thread, until the recording ends. */
void tree_grow(struct calls *calls);
