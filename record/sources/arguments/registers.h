// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a probe's context has this machine's registers, and where functions take arguments. */
#pragma once

#include "record/sources/arguments/c_types.h"

/* These give an offset in struct pt_regs, or NO_PLACE. A name may be of any width: rax, eax, al. */
u16 register_named(const char *name);
u16 register_numbered(unsigned dwarf_number);

/* How many integer arguments a function takes in registers. */
unsigned abi_register_count(void);

/* The integer argument at @position of a function that was just entered; on the stack if need be.
 */
struct parameter abi_parameter(unsigned position, bool of_user);

/* The value at @place in the context. */
struct fetch fetch_at(u16 place, bool of_user);
