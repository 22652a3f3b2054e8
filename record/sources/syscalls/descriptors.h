// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns each change to a slot of a thread's descriptors into an event that has all of them. */
#pragma once

#include "record/sources/recording.h"

/* All zeros to start with. Only the pipeline's thread uses it. */
struct descriptor_tables {
	struct map by_task; /* of struct event_descriptors */
};

void descriptor_tables_observe(struct descriptor_tables *tables, struct recording *recording);
void descriptor_tables_release(struct descriptor_tables *tables);
