// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides what the namer gets when it asks: only things of the process that it is working on. */
#pragma once

#include "record/naming/userstacks/asking.h"

struct granting {
	struct asking *asking;
	struct process *process;
	u64 time_ns;
};

/* Those of one message's tasks. */
struct grantings {
	struct granting *items;
	size_t count;
};

/* That of the process with this @number, or else the first. */
struct granting *grantings_find(const struct grantings *grantings, u32 number);
struct granter granter_of(struct grantings *grantings);

/* Fills in all of @told, padding included. */
void mapping_tell(const struct granting *granting, const struct mapping *mapping,
		  struct told_mapping *told);

/* Keeps from the next namer whatever the last one died or hung on, for a while. Returns its name,
 * or NULL. */
const char *blamed_ban(const struct granting *granting);

struct jit_files *process_jit_files(struct processes *processes, struct process *process);
