// SPDX-License-Identifier: GPL-2.0-or-later
/* --sample EVENT[:PERIOD]: a stack each time that a counter has counted so far. */
#pragma once

#include "record/sources/events/named.h"

/* Failures are ERR_USAGE. */
struct named_event *sample_parse(const char *text, struct error *err);

/* Starts it on @cpu. Returns a perf event, or -1; then @err is of kind ERR_NONE if that is offline.
 */
int sample_open(const struct named_event *event, u32 cpu, struct error *err);
