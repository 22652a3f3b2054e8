// SPDX-License-Identifier: GPL-2.0-or-later
/* The threads in scope that are alive, and their titles. Only the pipeline thread changes it. */
#pragma once

#include "record/sources/recording.h"

/* All zeros is an empty one. */
struct roster {
	struct map threads; /* by key */
	bool had_any;
};

void roster_attach(struct roster *roster, struct recording *recording);

/* After the capture: says so if COMMAND has left processes behind, or --comm matched none. */
void roster_sum_up(const struct roster *roster, struct recording *recording);

/* The pool of names must still exist. */
void roster_release(struct roster *roster);
