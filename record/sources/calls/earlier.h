// SPDX-License-Identifier: GPL-2.0-or-later
/* `--from`: what an earlier capture saw beneath the same roots, in its trees and in its stacks. */
#pragma once

#include "base/error.h"
#include "record/sources/calls/probe.h"
#include "record/sources/calls/search.h"

/* Offers each such function to @search. They go by name, so the kernel may have been rebooted
 * since. */
bool earlier_read(const char *path, const struct probe_list *roots, struct catalog *catalog,
		  struct search *search, struct error *err);
