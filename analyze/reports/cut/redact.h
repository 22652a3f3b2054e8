// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes out of an event what may identify a machine, a person or a secret. */
#pragma once

#include "format/event_types.h"

/* False if nothing is left of @event. Otherwise the caller must event_drop() @out. */
bool event_redact(struct names *pool, const struct event *event, struct any_event *out);
