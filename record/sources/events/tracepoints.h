// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's tracepoints, by name. */
#pragma once

#include "record/sources/events/constants.h"
#include "record/sources/events/named.h"

/* Start with { .constants.kernel = ... }. */
struct tracepoints {
	struct constants constants;
	struct strings names; /* all of them, sorted; read when first needed */
	int folder; /* valid if there are names */
};

/* Appends to @out each that matches @pattern, as SUBSYSTEM:NAME. It fails if there is none. */
bool tracepoints_find(struct tracepoints *tracepoints, const char *pattern,
		      struct named_events *out, struct error *err);
void tracepoints_release(struct tracepoints *tracepoints);
