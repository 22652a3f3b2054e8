// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The wide stage: as the recording starts, every function has a probe, so the first calls of the
 * roots are already whole. Then the functions that were seen get probes of their own.
 */
#pragma once

#include "record/sources/calls/calls.h"

/* Whether the options ask for everything beneath the roots, at the price of a moment's slowness. */
bool wide_is_wanted(const struct calls *calls);

/*
 * With the roots attached. False, with the reason said, where this machine cannot have it. @likely
 * are expected to run beneath them.
 */
bool wide_attach(struct calls *calls, const struct probe_list *likely);

/* These run on the prober thread. The first waits, and appends what was seen beneath the roots. */
void wide_watch(struct calls *calls, struct probe_list *seen);
/* Ends the wide stage, and leaves the probes of @narrow. */
void wide_narrow(struct calls *calls, const struct probe_list *narrow);
