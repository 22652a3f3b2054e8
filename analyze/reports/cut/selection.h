// SPDX-License-Identifier: GPL-2.0-or-later
/* Picks out of a stream of events those of some processes, and those that describe the machine. */
#pragma once

#include "base/vec.h"
#include "format/event_types.h"

/* Set the first three members. */
struct selection {
	const struct numbers *pids;
	void (*keep)(void *context, const struct event *event);
	void *context;
	struct map tasks; /* by key */
	struct map open; /* the requests and the like that were kept and have not ended */
};

void selection_offer(struct selection *selection, const struct event *event);
void selection_release(struct selection *selection);
