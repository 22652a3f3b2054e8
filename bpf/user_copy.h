// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread's user registers and stack memory, on their way to the unwinder and no further. */
#pragma once

#include "model/event.h"
#include "model/registers.h"

#define USER_COPY_MAX_BYTES 32768

struct user_copy {
	u64 registers[REGISTER_COUNT];
	u64 address; /* of the memory */
	u8 memory[];
};
