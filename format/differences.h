// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The feature `differences`: a column may hold each value less the one before it. Counters, offsets
 * and addresses then compress well. It starts with a mark that no shortest varint does.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Rewrites a column of varints so, if it then compresses better. Returns whether it did. */
bool differences_apply(struct buffer *column, size_t count);

/* Takes the mark from the start of @column, if it is there. */
bool differences_begin(struct cursor *column);
