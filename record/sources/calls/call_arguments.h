// SPDX-License-Identifier: GPL-2.0-or-later
/* --args and --arg for the roots of -f. */
#pragma once

#include "record/sources/arguments/layout.h"

struct calls;

/* All zeros is none. */
struct call_arguments {
	struct map roots; /* of struct root_arguments, by the id of the probe */
	struct converter converter;
};

/* The steps, in order. The first needs the roots, and the last follows their attaching. */
bool call_arguments_plan(struct calls *calls, struct error *err);
void call_arguments_configure(const struct calls *calls);
bool call_arguments_install(const struct calls *calls, struct error *err);
bool call_arguments_attach(struct calls *calls, struct error *err);
void call_arguments_release(struct call_arguments *arguments);
