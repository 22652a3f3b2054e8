// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the captures measured what -f names. */
#pragma once

#include "base/error.h"
#include "replay/spans/functions.h"

/* Fails, with near matches and a cure, unless each -f argument names a function that was live. */
bool functions_check(const struct functions *functions, const char *label, struct error *err);
