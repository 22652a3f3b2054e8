// SPDX-License-Identifier: GPL-2.0-or-later
/* What the FUNC of `-f` selects, the same in krec and in kanalyze. */
#pragma once

#include <stdbool.h>

/*
 * @pattern is a name or a glob. It is tried on all of @name, and on @name without the parameters
 * of a C++ function. With @has_clones, it is also tried without the suffix that a C compiler gives
 * to a clone, as in `parse.isra.0`; in Go, the dot follows a package.
 */
bool function_name_matches(const char *pattern, const char *name, bool has_clones);
