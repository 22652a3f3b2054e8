// SPDX-License-Identifier: GPL-2.0-or-later
/* Kernel functions that are treated specially, by name. */
#pragma once

#include <stdbool.h>

/* Why a probe on the function could hang the machine or falsify a tree, or NULL. */
const char *deny_reason(const char *name);

/* Whether what it calls is beside the point: error reports, and the scheduler's insides. */
bool is_dead_end(const char *name);

/* Whether it only leads into the kernel or into a thread's work, and so makes a poor root. */
bool is_entry_glue(const char *name);
