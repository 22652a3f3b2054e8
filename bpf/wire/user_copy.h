// SPDX-License-Identifier: GPL-2.0-or-later
/* What the unwinder gets of a thread. It goes no further: stack memory holds secrets. */
#pragma once

#include "model/event.h"
#include "model/registers.h"

#define USER_COPY_MAX_BYTES 32768

struct user_copy {
	u64 registers[REGISTER_COUNT];
	u64 thread_pointer;
	u64 switches; /* as in struct user_sleep */
	u32 is_32_bit;
	u32 script_count; /* of the struct script_frame that follow the memory */
	u64 address; /* of the memory */
	u8 memory[];
};

/* Of a thread that blocks without a copy: enough to take one later, if it is still asleep then. */
struct user_sleep {
	u64 stack_pointer, frame_pointer, link_register, thread_pointer, is_32_bit;
	u64 switches; /* how often it has left a CPU, this time included */
};

/* The latest `switches` of such threads, which tells the recorder at a glance who has moved on. */
#define SWITCH_COUNT_SLOTS 65536
#define SWITCH_COUNT_SLOT(tid) ((tid)*17 % SWITCH_COUNT_SLOTS) /* apart by over a cache line */

struct switch_counts {
	u32 slots[SWITCH_COUNT_SLOTS];
};
