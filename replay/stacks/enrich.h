// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts what debug files know into stacks, before replay or any report sees them. */
#pragma once

#include "format/event_types.h"
#include "replay/stacks/symbolizer.h"

/* All zeros changes nothing. */
struct enricher {
	struct symbolizer *symbolizer;
	struct map frames; /* a frame's address -> a stack of what stands for it; both are held */
};

/* The result lives as long as @stack, which may be NULL. */
struct stack *enrich_stack(struct enricher *enricher, struct stack *stack);

/* A copy of @event in @room, with richer stacks. They live as long as those of @event. */
const struct event *enrich_event(struct enricher *enricher, const struct event *event,
				 struct any_event *room);

void enricher_release(struct enricher *enricher);
