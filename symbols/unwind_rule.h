// SPDX-License-Identifier: GPL-2.0-or-later
/* What unwind_table.c makes and unwind.c follows. */
#pragma once

#include "symbols/unwind.h"

#define EXPRESSION_MAX_OPERATIONS 24
#define TARGET_CFA 0xff
#define ATOM_SAVED 0 /* not one of DWARF's: the register is saved at `operand` from the CFA */

/* One operation of a DWARF expression. A rule is the CFA's expression, then each register's. */
struct operation {
	u64 operand;
	u8 atom;
	u8 source; /* the register that it reads */
	u8 target; /* the register whose expression it is in, or TARGET_CFA */
};

struct unwind_rule {
	bool entry, signal_frame;
	u8 return_register;
	u8 frame_pointer; /* enum frame_pointer_use */
	u32 count;
	struct operation operations[];
};
