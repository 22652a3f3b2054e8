// SPDX-License-Identifier: GPL-2.0-or-later
/* A code object's table of lines: Objects/lnotab_notes.txt for 3.10, and locations.md after it. */
#pragma once

#include "base/cursor.h"
#include "model/event.h"

/* The line of the instruction that is @offset bytes into the code, or @first_line if it has none.
 */
u32 python_line_find(unsigned minor, struct cursor table, u32 first_line, u64 offset);
