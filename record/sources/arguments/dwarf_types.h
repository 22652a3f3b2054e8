// SPDX-License-Identifier: GPL-2.0-or-later
/* The types of a user's program. */
#pragma once

#include "record/sources/arguments/c_types.h"
#include "symbols/debug_info.h"

/*
 * Those of the function that starts at @address. False if @info does not describe it. The compiler
 * may have passed those of a @clone, such as f.isra.0, wherever it liked.
 */
bool dwarf_parameters(const struct debug_info *info, u64 address, bool clone,
		      struct parameters *out);

/* The type that it returns; C_OTHER if there is none, or it is not described. */
struct c_type dwarf_result(const struct debug_info *info, u64 address);
