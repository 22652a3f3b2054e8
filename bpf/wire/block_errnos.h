// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder tells the source `block` what the kernel's blk_status_t values mean. */
#pragma once

#include "model/event.h"

#define BLOCK_STATUSES 20

struct block_errnos {
	u8 by_status[BLOCK_STATUSES];
};
