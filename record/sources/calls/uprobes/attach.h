// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts uprobes on the sites of user functions. */
#pragma once

#include "record/sources/calls/backends.h"
#include "record/sources/calls/uprobes/sites.h"

/* Before the programs are loaded. Every site must have been planned. */
void uprobes_configure(const struct sites *sites, struct backends *backends);

/* Marks each probe as live, or gives it a failure. */
void uprobes_attach(struct backends *backends, struct probe *const *probes, size_t count);
