// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the instructions on which a user function starts and ends.
 *
 * A breakpoint on anything but the first byte of an instruction would corrupt the program. So the
 * search follows the flow from the entry. It sweeps the rest of a function only where code must be
 * reachable in a way that it cannot follow, by a table or an exception, and it refuses the function
 * if what it finds there may be data.
 *
 * It also follows direct jumps into other functions of the file. A call that ends in such a tail
 * call is then timed until the real return.
 */
#pragma once

#include "base/map.h"
#include "record/sources/calls/uprobes/code.h"

struct exit_site {
	u64 address;
	u32 roles; /* enum site_role */
	struct jump_target target;
};

struct exit_sites {
	VEC_MEMBERS(struct exit_site);
};

/* Both return why the function that starts at @start cannot be probed safely, or NULL. */

/* @entry is the first instruction that can take a probe. */
const char *entry_find(struct code *code, u64 start, u64 *entry);
/* The keys of @entries are the starts and entries of all probed functions. */
const char *exits_find(struct code *code, u64 start, const struct map *entries,
		       struct exit_sites *out);
