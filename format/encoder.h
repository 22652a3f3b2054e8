// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers a chunk's events by CPU and by column, and lays out its payload. */
#pragma once

#include "format/chunk.h"
#include "format/definitions.h"
#include "format/event_types.h"

struct run;

/* All zeros is an empty one. */
struct encoder {
	struct defined defined;
	VEC(struct run *) runs; /* by CPU, after that of CPU_NONE */
	u32 events;
	u64 base_ns; /* no event is earlier; set it while there are none */
};

/* Each CPU's events come in order of time. */
void encoder_add(struct encoder *encoder, const struct event *event);

/* Moves the events and new definitions into @out. It lists the types in use, or @all_types. */
void encoder_close(struct encoder *encoder, bool all_types, struct payload *out);

void encoder_release(struct encoder *encoder);
