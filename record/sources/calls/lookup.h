// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From Linux 6.14 to 6.18, the kernel finds the probe of a multi-link by walking one of only 256
 * lists, the newest probe first. With every function probed, that walk is much of a call's cost.
 */
#pragma once

#include "record/sources/calls/probe.h"

struct btf;

bool lookup_is_slow(const struct btf *kernel_types);

/* Moves the probes of @likely to the end of @all, where the kernel will find them first. */
void lookup_favour(struct probe_list *all, const struct probe_list *likely);

/*
 * Sets the `lookup_steps` of each probe, for when @all are attached in that order. Returns their
 * mean, or 0 if the kernel does not tell where its probes are.
 */
u32 lookup_steps_count(const struct probe_list *all);
