// SPDX-License-Identifier: GPL-2.0-or-later
/* What the source `block` knows of a device. The recorder fills in `listed_upper`. */
#pragma once

#include "model/event.h"

struct device_state {
	u64 described; /* the device_shape() that the capture has */
	u64 holder; /* who had claimed it when `upper` last passed I/O down */
	u32 upper; /* a disk that lies on it, or 0 */
	u32 linked; /* the `upper` that the capture has */
	u32 listed_upper; /* one that sysfs lists, which may have passed nothing down yet */
	_Bool used; /* by the scope */
};
