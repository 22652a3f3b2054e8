// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdbool.h>

/* Gives up every privilege for good. It can then only compute, and use the descriptors that it has
 * or is sent. */
bool sandbox_enter(void);
