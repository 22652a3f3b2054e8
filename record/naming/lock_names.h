// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "record/naming/naming.h"

/* A reference to the name that reports show for @lock, as it was at @time_ns. */
struct text *lock_name(struct naming *naming, const struct wire_lock *awaited, u64 time_ns);
