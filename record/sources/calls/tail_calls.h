// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds in the kernel's instructions the functions that left by a tail call, and so left no frame.
 */
#pragma once

#include "record/sources/calls/catalog.h"

/* Start with { catalog }. */
struct tail_calls {
	const struct catalog *catalog;
	/* Built when first needed, from the functions that the kernel's data points to. */
	bool indexed;
	struct map pointed_to; /* by address */
	struct map jumpers; /* of struct symbol_list, by the address that they jump to */
};

/* Builds the index now, so that no workload waits for it later. */
void tail_calls_index(struct tail_calls *tail_calls);

/* Appends the functions between @from and @to on the shortest chain of jumps, if there is one. */
void tail_calls_between(const struct tail_calls *tail_calls, const struct kernel_symbol *from,
			const struct kernel_symbol *to, struct symbol_list *out);

/*
 * An indirect call has led to @function. Gives the others that it can have gone to first, or NULL,
 * and says whether it can have come straight.
 */
const struct symbol_list *tail_calls_into(struct tail_calls *tail_calls,
					  const struct kernel_symbol *function, bool *straight);

void tail_calls_release(struct tail_calls *tail_calls);
