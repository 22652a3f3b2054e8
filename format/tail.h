// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdbool.h>

#include "model/event.h"

/*
 * The last watermark near the end of the file, without moving its position: how far the capture
 * will turn out to reach, unless it is still growing. False for a pipe.
 */
bool capture_tail_time(int fd, u64 capture_id, u64 *to_ns);
