// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers texts or stacks from 1, in the order in which they come. All zeros is empty. */
#pragma once

#include "format/names.h"

struct numbering {
	struct map numbers; /* a name's address -> its number; holds a reference to the name */
};

/* 0 if @name has none yet. */
u64 numbering_find(const struct numbering *numbering, const void *name);
u64 numbering_add(struct numbering *numbering, void *name);
void numbering_release(struct numbering *numbering);
