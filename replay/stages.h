// SPDX-License-Identifier: GPL-2.0-or-later
/* The modules that run in one replay. Private to the driver. */
#pragma once

#include "replay/module.h"

/* Chooses the modules that the request needs, and starts them. */
void stages_start(struct replay *replay);

void stages_pause(struct replay *replay);

/* Closes every open span at @at_ns. */
void stages_cut(struct replay *replay, u64 at_ns);

void stages_finish(struct replay *replay);

/* The types of event that the modules handle which always run. */
struct event_types stages_basic_events(void);
