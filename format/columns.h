// SPDX-License-Identifier: GPL-2.0-or-later
/* Spreads a chunk's events over their columns, and lays out its payload. */
#pragma once

#include "format/draft.h"

struct columns;

struct columns *columns_new(void);
void columns_free(struct columns *columns);

/* Before the first run of a chunk, which has so many @events. */
void columns_begin(struct columns *columns, u32 events);

/* Runs come in the order of the format. No event is earlier than @base_ns. */
void columns_begin_run(struct columns *columns, u16 cpu, u64 base_ns);
void columns_end_run(struct columns *columns);

/*
 * Adds the event at @at, and those after it, up to @end, that are earlier than @before_ns. Returns
 * where it stopped. The size of an event that it has added may have made way for the CPU.
 */
u8 *columns_add(struct columns *columns, u8 *at, const u8 *end, u64 before_ns);

/* Replaces @out, and gives the draft its state changes. */
void columns_end(struct columns *columns, struct draft *draft, struct payload *out);
