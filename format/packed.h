// SPDX-License-Identifier: GPL-2.0-or-later
/* One CPU's events side by side, in order of time and with their size in `words`, as in a ring. */
#pragma once

#include "model/event.h"

enum packed_handling {
	PACKED_PLAIN,
	PACKED_MARKED, /* it sets or ends some state */
	PACKED_STOPS, /* its owner must see it first */
};

struct packed_events {
	u8 *at, *end;
	u16 cpu;
	u64 before_ns; /* events from this time on are left */
	u64 last_ns; /* of the last one taken */
	const u8 *handling; /* an enum packed_handling for each type */
};
