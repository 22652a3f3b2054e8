// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts any number of lines in bounded memory, through a temporary file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "replay/spans/value.h"

struct sorter;

/* Only the first @limit lines will be wanted. Past @memory_bytes, lines go to the file. */
struct sorter *sorter_new(bool descending, size_t limit, size_t memory_bytes);
void sorter_free(struct sorter *sorter);

/* Absent keys come last, and lines with equal keys keep their order. */
bool sorter_add(struct sorter *sorter, struct value key, const struct buffer *line,
		struct error *err);

bool sorter_write(struct sorter *sorter, FILE *out, struct error *err);
