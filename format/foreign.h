// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognizes the files that get mistaken for captures, and captures spoilt in transit. */
#pragma once

#include "base/error.h"
#include "model/event.h"

#define FOREIGN_PEEK_BYTES 512

/* Fails, with what the file is and what to do, if its first bytes give it away. */
bool foreign_check(const u8 *start, size_t size_bytes, struct error *err);
